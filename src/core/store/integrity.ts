/** SQLite's code for a write that a crash cut short, which only a writer can roll back. */
const NEEDS_ROLLBACK = 776;

/**
 * Throws if the SQLite file at `path` is damaged or cannot be read. It writes nothing to the file.
 *
 * Deno KV reads some tables on a thread of its own, where damage is a panic that ends the process.
 */
export async function requireIntact(path: string): Promise<void> {
  const { DatabaseSync } = await import("node:sqlite");
  const database = new DatabaseSync(path, { readOnly: true });
  try {
    // Unlike `quick_check`, this compares each index with its table. It stops at the first fault.
    const verdict = database.prepare("PRAGMA integrity_check(1)").get()?.integrity_check;
    if (verdict !== "ok") throw new Error("database disk image is malformed");
  } catch (error) {
    if ((error as { errcode?: number }).errcode !== NEEDS_ROLLBACK) throw error;
  } finally {
    database.close();
  }
}
