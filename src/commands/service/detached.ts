import { comesTrue } from "../../base/system/deadline.ts";
import { start } from "../../base/system/foreground.ts";
import { home, remove } from "../../base/system/paths.ts";
import { signal } from "../../base/system/processes.ts";
import { probe } from "../../core/server/probe.ts";
import type { Manager } from "./manager.ts";

const STOP_MS = 3000;

/** A process in a session of its own, for containers and WSL. */
export const detached: Manager = {
  name: "detached",
  runsAs: "a detached process: with no systemd or launchd, it will not survive a reboot or a crash",
  available: () => Promise.resolve(true),

  async start(instance, { command, env }) {
    await detached.stop(instance);
    const quiet = { stdin: "null", stdout: "null", stderr: "null" } as const;
    const options = { cwd: "/", clearEnv: true, env: { HOME: home(), ...env }, detached: true };
    start(command, { ...quiet, ...options }).unref();
  },

  async stop(instance) {
    const origin = instance.installation()?.origin;
    const pid = await instance.pid() ?? (origin ? (await probe(origin))?.pid : undefined);
    if (pid && await instance.owns(pid)) {
      signal(pid, "SIGTERM");
      await comesTrue(STOP_MS, async () => !await instance.owns(pid));
      // One that has let go of its port may finish its streams. One that has not is stuck.
      if (await instance.pid() === pid) signal(pid, "SIGKILL");
    }
    remove(instance.pidFile);
  },
};
