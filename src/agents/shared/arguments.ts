/** The values of an option given as `--name value`, `--name=value` or `-nvalue`, and the other arguments. */
export function takeOption(
  args: readonly string[],
  ...names: string[]
): { values: string[]; rest: string[] } {
  const values: string[] = [];
  const rest: string[] = [];
  const pending = [...args];
  for (let arg; (arg = pending.shift()) !== undefined;) {
    const word = arg;
    const joined = names.find((name) => word.startsWith(name.length === 2 ? name : `${name}=`));
    if (word === "--") rest.push(word, ...pending.splice(0));
    else if (names.includes(word) && pending.length > 0) values.push(...pending.splice(0, 1));
    else if (joined && word !== joined) values.push(word.slice(joined.length).replace(/^=/, ""));
    else rest.push(word);
  }
  return { values, rest };
}
