import { DRAIN_SECONDS } from "../../base/system/deadline.ts";
import { home } from "../../base/system/paths.ts";
import { output, succeeds } from "../../base/system/processes.ts";
import type { Instance } from "./instance.ts";
import type { Manager } from "./manager.ts";

const unitName = ({ name }: Instance) => `cliffcompaction${name ? `-${name}` : ""}.service`;
const systemctl = (...args: string[]) => ["systemctl", "--user", ...args];

/** A systemd user unit. */
export const systemd: Manager = {
  name: "systemd",
  runsAs: "a systemd user service, which starts at login and after a crash",
  available: () => succeeds(systemctl("show-environment")),

  definition: {
    path: (instance) => home(".config/systemd/user", unitName(instance)),
    text: (_, { command, env }) =>
      [
        "[Unit]",
        "Description=cliff, context compaction for coding agents",
        "StartLimitIntervalSec=0",
        "",
        "[Service]",
        `ExecStart=${startable(command).map(argument).join(" ")}`,
        ...Object.entries(env).map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`),
        "Restart=always",
        "RestartSec=1",
        `TimeoutStopSec=${DRAIN_SECONDS + 5}`,
        "",
        "[Install]",
        "WantedBy=default.target",
        "",
      ].join("\n"),
  },

  async start(instance) {
    await output(systemctl("daemon-reload"));
    await output(systemctl("enable", unitName(instance)));
    await output(systemctl("restart", unitName(instance)));
  },

  async stop(instance) {
    await succeeds(systemctl("disable", "--now", unitName(instance)));
  },
};

/** systemd refuses a program whose path has quotes in it, and does not unescape `$$` there. */
function startable(command: string[]): string[] {
  return /^[\w./-]+$/.test(command[0] ?? "")
    ? command
    : ["/bin/sh", "-c", 'exec "$@"', "sh", ...command];
}

function quoted(text: string): string {
  const escaped = text.replace(/["\\]/g, "\\$&").replaceAll("%", "%%")
    .replace(/\p{Cc}/gu, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return /^[\w./:=,-]+$/.test(text) ? text : `"${escaped}"`;
}

/** A command line also expands `$`. */
function argument(text: string): string {
  return quoted(text).replaceAll("$", () => "$$");
}
