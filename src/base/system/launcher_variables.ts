// A launcher has to start Deno in an environment that is not quite the user's. It leaves a record
// of the user's own in the variables named here, and cliff puts that back before anything else.

/** Before a name: `=` and the user's value, or nothing if the user had that variable unset. */
export const SET_ASIDE = "CLIFF_LAUNCHER_HAD_";

/** The launcher's `/proc/PID/environ` in base64, which is from before its shell changed anything. */
export const SNAPSHOT = "CLIFF_LAUNCHER_ENVIRON";

/** Makes this process's environment, and so its children's, the one that the user gave. */
export function restoreUserEnvironment(): void {
  const env = Deno.env.toObject();
  for (const [name, record] of Object.entries(env)) {
    if (!name.startsWith(SET_ASIDE)) continue;
    const original = name.slice(SET_ASIDE.length);
    if (record) Deno.env.set(original, record.slice(1));
    else Deno.env.delete(original);
    Deno.env.delete(name);
  }
  const snapshot = env[SNAPSHOT];
  Deno.env.delete(SNAPSHOT);
  if (snapshot !== undefined) undoShell(variablesIn(snapshot));
}

/** A shell adds `PWD` and `SHLVL`, resets `IFS`, and may drop a name such as `INPUT_DRY-RUN`. */
function undoShell(original: ReadonlyMap<string, string>): void {
  const env = Deno.env.toObject();
  for (const name of Object.keys(env)) {
    if (!original.has(name)) Deno.env.delete(name);
  }
  for (const [name, value] of original) {
    // Deno cannot set bytes that are not UTF-8, but it hands on those that it inherited.
    if (env[name] !== value && !`${name}${value}`.includes("\uFFFD")) Deno.env.set(name, value);
  }
}

function variablesIn(snapshot: string): Map<string, string> {
  const variables = new Map<string, string>();
  for (const entry of new TextDecoder().decode(Uint8Array.fromBase64(snapshot)).split("\0")) {
    const at = entry.indexOf("=");
    if (at > 0) variables.set(entry.slice(0, at), entry.slice(at + 1));
  }
  return variables;
}
