/** One word for a POSIX shell, whatever it holds. */
export function shellWord(text: string): string {
  return /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** One word for fish, whatever it holds. */
export function fishWord(text: string): string {
  return `'${text.replace(/['\\]/g, "\\$&")}'`;
}
