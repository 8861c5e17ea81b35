// A process's memory in bytes, as Linux reports it.

const field = (pid, name) =>
  1024 * Number(Deno.readTextFileSync(`/proc/${pid}/status`).match(`${name}:\\s+(\\d+)`)[1]);

export const memory = (pid) => field(pid, "VmRSS");
export const peakMemory = (pid) => field(pid, "VmHWM");
