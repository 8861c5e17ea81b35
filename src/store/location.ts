import { statePath } from "../system/paths.ts";

/** The store that `--store` names, or the default one. */
export function storePath(chosen: string | undefined): string {
  return chosen ?? statePath("store.db");
}
