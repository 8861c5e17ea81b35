// Copilot CLI's to-do list is a table, which the model changes with SQL. The usual statements become
// changes to the summary's list. Any other that writes to the table is kept as it was written.

import { item, type Meaning, reference } from "../../core/conventions/vocabulary.ts";

/** Stands for a quoted string, by its number, so that no pattern has to look inside one. */
const LITERAL = String.raw`'\d+'`;
const LIST = String.raw`\(${LITERAL}(?:,${LITERAL})*\)`;
const SETTING = String.raw`\w+=(?:${LITERAL}|current_timestamp|datetime\(${LITERAL}\))`;
const BY_ID = `where id(=${LITERAL}| in${LIST})`;

const WRITES = /\b(?:into|update(?: or \w+)?|delete from) ?["`[]?todo(?:s|_deps)\b/;
const INSERT = /^insert(?: or replace)? into todos\(([\w,]+)\)values\((.+)\)$/;
const UPDATE = new RegExp(`^update todos set (${SETTING}(?:,${SETTING})*) ?${BY_ID}$`);
const DELETE = new RegExp(`^delete from todos(?: ${BY_ID})?$`);
const STRING_OR_COMMENT = /'[^']*(?:''[^']*)*'|--[^\n]*/g;
const LONGEST_QUERY = 100_000;

/** What a query that succeeded did to the to-do list. */
export function changesToTodos(query: string): Meaning[] {
  const literals: string[] = [];
  const masked = query.slice(0, LONGEST_QUERY).replace(
    STRING_OR_COMMENT,
    (found) => found.startsWith("--") ? " " : `'${literals.push(found) - 1}'`,
  );
  const literalFor = (mask: string) => literals[Number(mask.slice(1, -1))] ?? "";
  const textOf = (mask: string) => literalFor(mask).slice(1, -1).replaceAll("''", "'");

  const changes: Meaning[] = [];
  const unread: string[] = [];
  for (const written of masked.split(";").map((it) => it.trim().replace(/\s+/g, " "))) {
    const statement = written.toLowerCase().replace(/ ?([(),=]) ?/g, "$1");
    if (!WRITES.test(statement)) continue;
    const known = inserted(statement, textOf) ?? updated(statement, textOf) ??
      deleted(statement, textOf);
    if (known) changes.push(...known);
    else unread.push(`${written.replace(new RegExp(LITERAL, "g"), literalFor)};`);
  }
  if (unread.length === 0) return changes;
  return [
    ...changes,
    reference("SQL run on the task list", { text: unread.join("\n"), adds: true }),
  ];
}

type TextOf = (mask: string) => string;

const isLiteral = (value: string) => new RegExp(`^${LITERAL}$`).test(value);
const literalsIn = (part: string) => part.match(new RegExp(LITERAL, "g")) ?? [];

function inserted(statement: string, textOf: TextOf): Meaning[] | undefined {
  const [, names, rows] = INSERT.exec(statement) ?? [];
  if (!names || !rows) return undefined;
  const columns = names.split(",");
  const changes = [];
  for (const values of rows.split("),(").map((row) => row.split(","))) {
    if (values.length !== columns.length || !values.every(isLiteral)) return undefined;
    const { id, title, description, status = "pending" } = Object.fromEntries(
      values.map((value, at) => [columns[at] ?? "", textOf(value)]),
    );
    if (!id || !title) return undefined;
    const text = description ? `${title}: ${description}` : title;
    changes.push(item("tasks", id, { text, status }));
  }
  return changes;
}

/** Only a change of status, since an item's text is made of two columns. */
function updated(statement: string, textOf: TextOf): Meaning[] | undefined {
  const [, settings = "", ids = ""] = UPDATE.exec(statement) ?? [];
  const [only, ...others] = settings.split(",").filter((it) => !it.startsWith("updated_at="));
  const [column, value = ""] = only?.split("=") ?? [];
  if (column !== "status" || !isLiteral(value) || others.length > 0) return undefined;
  return literalsIn(ids).map((id) => item("tasks", textOf(id), { status: textOf(value) }));
}

function deleted(statement: string, textOf: TextOf): Meaning[] | undefined {
  const [isDelete, ids] = DELETE.exec(statement) ?? [];
  if (!isDelete) return undefined;
  if (!ids) return [item("tasks", "", { removesAll: true })];
  return literalsIn(ids).map((id) => item("tasks", textOf(id), { removed: true }));
}
