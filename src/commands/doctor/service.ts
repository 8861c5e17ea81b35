// The running proxies, the port, and the shell's way to them.

import type { Launcher } from "../../agents/shared/launcher.ts";
import { causeOf } from "../../base/system/errors.ts";
import { conversationCalled, explain } from "../../core/monitor/passthrough_reasons.ts";
import { probe } from "../../core/server/probe.ts";
import type { Settings } from "../../core/settings/table.ts";
import { originOf, pointsAt } from "../../core/upstreams/addresses.ts";
import { type Installation, Instance } from "../service/instance.ts";
import { Profile } from "../service/profile.ts";
import { answers, hasOldSettings } from "../service/start_stop.ts";
import { type Finding, ok, problem, warning } from "./findings.ts";

/** How a variable that holds a base URL is named. */
const ADDRESS = /_(?:BASE|URL|ENDPOINT)$/;

export async function checkServices(): Promise<Finding[]> {
  const findings = [];
  for (const instance of Instance.all()) {
    const installation = instance.installation();
    if (installation) findings.push(await checkService(instance, installation));
  }
  return findings.length > 0
    ? findings
    : [ok("service", "none is enabled; `cliff run` needs none")];
}

async function checkService(instance: Instance, installation: Installation): Promise<Finding> {
  const subject = `the service${instance.flag} at ${installation.origin}`;
  const restart = `run \`cliff restart${instance.flag}\``;
  const seeLog = `${restart}; its log is ${instance.logFile}`;
  const status = await answers(instance, installation) && await probe(installation.origin);
  if (!status) return problem("service", `${subject} is not running`, seeLog);
  if (status.store_problem) {
    return problem("service", `${subject}: ${status.store_problem}`, seeLog);
  }
  if (status.code_stale) return warning("service", `${subject} runs an older cliff`, restart);
  if (hasOldSettings(instance)) {
    return warning("service", `${subject} started before the settings file was saved`, restart);
  }
  return ok("service", `${subject} is running`);
}

/** A warning for each conversation that the proxy at one of `origins` is not compacting. */
export async function checkCompaction(origins: readonly string[]): Promise<Finding[]> {
  const findings = await Promise.all([...new Set(origins)].map(async (origin) => {
    const conversations = (await probe(origin))?.not_compacted ?? [];
    return conversations.map((it) => {
      const { why, cure } = explain(it.reason);
      const text = `${conversationCalled(it)} at ${origin} is not being compacted, because ${why}`;
      return warning("proxy", text, cure);
    });
  }));
  return findings.flat();
}

/** Advice only, and only with a service: `cliff run` adds the status line by itself. */
export async function checkStatusLine({ names, howToAddStatusLine }: Launcher): Promise<Finding[]> {
  const hasService = Instance.all().some((instance) => instance.installation());
  const steps = hasService && await howToAddStatusLine?.(Deno.env.toObject());
  if (!steps) return [];
  return [warning(names[0], "started by itself, its status line does not show cliff", steps)];
}

/** The port of the usual service, or else the one that `enable` and `serve` would take. */
export async function checkPort(settings: Settings): Promise<Finding> {
  const instance = new Instance(undefined);
  const installation = instance.installation();
  const origin = installation?.origin ?? originOf(settings.host, settings.port);
  const { hostname, port } = new URL(origin);
  try {
    Deno.listen({ hostname: hostname.replace(/[[\]]/g, ""), port: Number(port || 80) }).close();
    return ok("port", `${port} is free`);
  } catch (error) {
    const status = await probe(origin);
    if (status && status.requests === undefined) {
      return warning(
        "port",
        `${port} is the Python package's`,
        "`cliff enable` takes over from it",
      );
    }
    return status ? ok("port", `${port} is cliff's`) : problem(
      "port",
      `cliff cannot use ${port}: ${causeOf(error)}`,
      "stop the program that has it, or give cliff another with --port",
    );
  }
}

export async function checkShell(settings: Settings): Promise<Finding> {
  const usual = new Instance(undefined).installation();
  const origins = Instance.all().flatMap((instance) => instance.installation()?.origin ?? []);
  const variables = Object.keys(Deno.env.toObject()).filter((name) => ADDRESS.test(name)).sort();
  const routed = [];
  for (const origin of new Set([...origins, originOf(settings.host, settings.port)])) {
    const names = variables.filter((name) => pointsAt(Deno.env.get(name), origin));
    if (names.length > 0 && !await probe(origin)) {
      return problem(
        "shell",
        `no cliff answers at ${origin}, so agents started here will fail`,
        `start the proxy, or run \`unset ${names.join(" ")}\``,
      );
    }
    routed.push(...names);
  }
  const broken = usual?.profile && checkProfile(usual.profile);
  if (broken) return broken;
  if (routed.length > 0) return ok("shell", `routed by ${routed.join(", ")}`);
  if (!usual?.profile) return ok("shell", "not routed; `cliff run` does not need it to be");
  return problem(
    "shell",
    "this shell is not routed through the service",
    "open a new shell; if its base URLs have changed since, run `cliff enable` again",
  );
}

function checkProfile(path: string): Finding | undefined {
  try {
    if (new Profile(path).hasBlock) return undefined;
    return problem("shell", `cliff's block is gone from ${path}`, "run `cliff enable` again");
  } catch (error) {
    return problem("shell", causeOf(error), "mend the file, then run `cliff enable` again");
  }
}
