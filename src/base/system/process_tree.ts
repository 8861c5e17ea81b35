import { comesTrue } from "./deadline.ts";
import { namesIn } from "./paths.ts";
import { output, signal } from "./processes.ts";

interface Process {
  pid: number;
  parent: number;
  group: number;
}

const GRACE_MS = 2000;

/** Stops a process, its group if it leads one, and descendants that have left that, as agents' shell tools do. */
export async function stopTree(leader: number): Promise<void> {
  const members = new Set<number>();
  const survivors = async () => {
    const all = await liveProcesses();
    for (let before = -1; before < members.size;) {
      before = members.size;
      for (const { pid, parent, group } of all) {
        if (pid === leader || group === leader || members.has(parent)) members.add(pid);
      }
    }
    return all.filter(({ pid }) => members.has(pid));
  };
  for (const name of ["SIGTERM", "SIGKILL"] as const) {
    const alive = await survivors();
    if (alive.length === 0) return;
    for (const { pid } of alive) signal(pid, name);
    if (await comesTrue(GRACE_MS, async () => (await survivors()).length === 0)) return;
  }
}

/** Containers often lack `ps`, and macOS lacks `/proc`. */
async function liveProcesses(): Promise<Process[]> {
  const lines = Deno.build.os === "linux"
    ? await Promise.all(
      namesIn("/proc").filter((name) => /^\d+$/.test(name)).map((pid) =>
        Deno.readTextFile(`/proc/${pid}/stat`).then(
          (stat) => stat.replace(/ \(.*\)/s, ""),
          () => "",
        )
      ),
    )
    : (await output(["/bin/ps", "-A", "-o", "pid=,state=,ppid=,pgid="])).split("\n");
  return lines.map((line) => line.trim().split(/\s+/))
    .filter(([, state]) => state && !state.startsWith("Z"))
    .map(([pid, , parent, group]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
    }));
}
