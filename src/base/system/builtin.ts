interface Builtins {
  "node:crypto": typeof import("node:crypto");
  "node:fs": typeof import("node:fs");
  "node:tls": typeof import("node:tls");
  "node:zlib": typeof import("node:zlib");
}

/** A module of Node's that is slow to load, for code that seldom needs it and cannot `await`. */
export function builtin<Name extends keyof Builtins>(name: Name): Builtins[Name] {
  // The global, unlike an import of node:process, is loaded only when it is touched.
  return globalThis.process.getBuiltinModule(name) as Builtins[Name];
}
