/** A failure that the user can act on: it is shown as its message, with no stack trace. */
export class UserError extends Error {
  override name = "UserError";

  constructor(message: string, readonly exitCode = 1) {
    super(message);
  }
}

/** A bad flag, variable or argument. */
export class UsageError extends UserError {
  override name = "UsageError";

  constructor(message: string) {
    super(message, 2);
  }
}

/** Ends a command with an exit code, when all that there is to say has been said. */
export class Exit extends Error {
  override name = "Exit";

  constructor(readonly code: number) {
    super(`exit ${code}`);
  }
}

/** What went wrong, without the system call and error number that Deno appends. */
export function causeOf(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  return message.replace(/ \(os error \d+\).*/s, "");
}

/** A refusal by the system, such as a full disk, for the user. Undefined for any other error. */
export function systemFailure(error: unknown): UserError | undefined {
  if (!(error instanceof Error) || !/ \(os error \d+\)/.test(error.message)) return undefined;
  const path = /\(os error \d+\): \w+ '(.*?)'(?: -> |$)/s.exec(error.message)?.[1];
  return new UserError(`cannot ${path ? `use ${path}` : "go on"}: ${causeOf(error)}`);
}
