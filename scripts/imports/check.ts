// Fails if a file in src/ imports against the table in docs/architecture.md, is in a cycle, or
// imports a particular agent from outside agents/.
// Imports of types and imports made while running count too. Usage: check.ts [project folder]

import { readdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const TABLE = "docs/architecture.md";
const ONE_AGENT = /^agents\/(?!shared\/)[^/]+\//;

/** Each file's imports, by paths from `src/`. */
type Graph = ReadonlyMap<string, readonly string[]>;

/** What is read of `deno info --json`. */
interface Info {
  modules: {
    specifier: string;
    error?: string;
    dependencies?: Partial<Record<"code" | "type", { specifier?: string }>>[];
  }[];
}

/** Each folder's row in the table, from the top. */
function readRows(page: string): Map<string, number> {
  const table = page.split("\n\n").find((block) => block.startsWith("| Folder in `src/`")) ?? "";
  const rows = new Map<string, number>();
  table.split("\n").slice(2).forEach((line, row) => {
    const [, folders = ""] = line.split("|");
    for (const [, folder = ""] of folders.matchAll(/`([^`]+)\/`/g)) rows.set(folder, row);
  });
  return rows;
}

/** `deno info` takes one module, so it is given one that imports every file. */
function askDeno(src: string): Info {
  const imports = readdirSync(src, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => `import ${JSON.stringify(pathToFileURL(join(src, name)))};`);
  const everything = `data:application/typescript,${encodeURIComponent(imports.sort().join("\n"))}`;
  const args = ["info", "--json", "--no-npm", everything];
  const run = new Deno.Command(Deno.execPath(), { args, cwd: src, stderr: "inherit" }).outputSync();
  if (!run.success) throw new Error("`deno info` failed");
  return JSON.parse(new TextDecoder().decode(run.stdout));
}

function readGraph(src: string): Graph {
  const isOurs = (url?: string): url is string => !!url?.startsWith(`${pathToFileURL(src)}/`);
  const nameOf = (url: string) => relative(src, fileURLToPath(url));
  const graph = new Map<string, string[]>();
  for (const { specifier, error, dependencies = [] } of askDeno(src).modules) {
    if (!isOurs(specifier)) continue;
    // A file that cannot be read would seem to import nothing.
    if (error) throw new Error(error);
    const urls = dependencies.flatMap(({ code, type }) => [code?.specifier, type?.specifier]);
    graph.set(nameOf(specifier), [...new Set(urls.filter(isOurs).map(nameOf))]);
  }
  return graph;
}

/** The folder of the table that holds a file, or else the file's own. */
function folderOf(file: string, rows: Map<string, number>): string {
  return [...rows.keys()].find((folder) => file.startsWith(`${folder}/`)) ?? dirname(file);
}

function* unlistedFolders(graph: Graph, rows: Map<string, number>): Generator<string> {
  for (const folder of new Set([...graph.keys()].map((file) => folderOf(file, rows)))) {
    if (!rows.has(folder)) yield `src/${folder} is not in the table in ${TABLE}`;
  }
}

/** Folders that share a row may not import each other either. */
function* importsOutOfOrder(graph: Graph, rows: Map<string, number>): Generator<string> {
  for (const [file, imports] of graph) {
    for (const imported of imports) {
      if (folderOf(imported, rows) === folderOf(file, rows)) continue;
      const from = rows.get(folderOf(file, rows)) ?? -Infinity;
      const to = rows.get(folderOf(imported, rows)) ?? Infinity;
      if (to <= from) {
        yield `src/${file} imports src/${imported}, which is not below it in ${TABLE}`;
      }
    }
  }
}

/** Everything else learns of agents from the registry, so that a new one needs no other change. */
function* importsOfOneAgent(graph: Graph): Generator<string> {
  for (const [file, imports] of graph) {
    if (file.startsWith("agents/")) continue;
    for (const imported of imports.filter((path) => ONE_AGENT.test(path))) {
      yield `src/${file} imports src/${imported}; outside agents/, use the registry`;
    }
  }
}

function* cycles(graph: Graph): Generator<string> {
  const finished = new Set<string>();
  function* visit(file: string, path: readonly string[]): Generator<string> {
    if (path.includes(file)) {
      yield `a cycle: ${[...path.slice(path.indexOf(file)), file].join(" -> ")}`;
    } else if (!finished.has(file)) {
      for (const imported of graph.get(file) ?? []) yield* visit(imported, [...path, file]);
      finished.add(file);
    }
  }
  for (const file of graph.keys()) yield* visit(file, []);
}

const root = Deno.realPathSync(Deno.args[0] ?? new URL("../..", import.meta.url));
const rows = readRows(Deno.readTextFileSync(join(root, TABLE)));
const graph = readGraph(join(root, "src"));
const faults = [
  ...unlistedFolders(graph, rows),
  ...importsOutOfOrder(graph, rows),
  ...importsOfOneAgent(graph),
  ...cycles(graph),
];
for (const fault of faults) console.error(fault);
if (faults.length > 0) Deno.exit(1);
