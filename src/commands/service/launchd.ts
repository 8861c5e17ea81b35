import { DRAIN_SECONDS } from "../../base/system/deadline.ts";
import { comesTrue } from "../../base/system/deadline.ts";
import { home } from "../../base/system/paths.ts";
import { output, succeeds } from "../../base/system/processes.ts";
import type { Instance } from "./instance.ts";
import type { Manager } from "./manager.ts";

const label = ({ name }: Instance) => `com.cliffcompaction.proxy${name ? `.${name}` : ""}`;
const plistPath = (instance: Instance) => home("Library/LaunchAgents", `${label(instance)}.plist`);
const domain = () => `gui/${Deno.uid()}`;
const string = (text: string) =>
  `<string>${text.replace(/[&<>\r]/g, (special) => `&#${special.charCodeAt(0)};`)}</string>`;

/** A launchd agent. */
export const launchd: Manager = {
  name: "launchd",
  runsAs: "a launchd agent, which starts at login and after a crash",
  available: () => succeeds(["launchctl", "print", domain()]),

  definition: {
    path: plistPath,
    text: (instance, { command, env }) =>
      [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">',
        '<plist version="1.0"><dict>',
        `  <key>Label</key>${string(label(instance))}`,
        "  <key>ProgramArguments</key><array>",
        ...command.map((word) => `    ${string(word)}`),
        "  </array>",
        "  <key>EnvironmentVariables</key><dict>",
        ...Object.entries(env).map(([name, value]) => `    <key>${name}</key>${string(value)}`),
        "  </dict>",
        "  <key>RunAtLoad</key><true/>",
        "  <key>KeepAlive</key><true/>",
        "  <key>ProcessType</key><string>Interactive</string>",
        `  <key>ExitTimeOut</key><integer>${DRAIN_SECONDS + 5}</integer>`,
        // The default of 256 open files is two for each of about a hundred streams.
        "  <key>SoftResourceLimits</key><dict><key>NumberOfFiles</key><integer>4096</integer></dict>",
        "</dict></plist>",
        "",
      ].join("\n"),
  },

  async start(instance) {
    await launchd.stop(instance);
    await output(["launchctl", "bootstrap", domain(), plistPath(instance)]);
  },

  async stop(instance) {
    const target = `${domain()}/${label(instance)}`;
    if (!await succeeds(["launchctl", "bootout", target])) return;
    // bootout returns before the job is gone, and until it is, bootstrap fails.
    const gone = async () => !await succeeds(["launchctl", "print", target]);
    await comesTrue((DRAIN_SECONDS + 10) * 1000, gone);
  },
};
