/** Ends a command with an exit code, when all that there is to say has been said. */
export class Exit extends Error {
  override name = "Exit";

  constructor(readonly code: number) {
    super(`exit ${code}`);
  }
}
