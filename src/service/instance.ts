import { join } from "node:path";
import type { Upstreams } from "../settings/table.ts";
import { namesIn, readIfExists, statePath } from "../system/paths.ts";
import { commandLineOf } from "../system/processes.ts";
import { isObject, tryParse } from "../wire/json.ts";

/** A base-URL variable as the profile sets it, and what it was before. */
export interface Variable {
  name: string;
  value: string;
  before?: string;
}

/** What `enable` installed. */
export interface Installation {
  manager: string;
  command: string[];
  env: Record<string, string>;
  origin: string;
  upstreams: Upstreams;
  variables: Variable[];
  profile?: string;
}

const NAMED = "named-";

/** One background proxy, installed or not, and where its files are. */
export class Instance {
  constructor(
    readonly name: string | undefined,
    readonly folder = statePath("services", name ? NAMED + name : "default"),
  ) {}

  /** Every instance that is installed, the unnamed one first. */
  static all(): Instance[] {
    return namesIn(statePath("services"))
      .map((name) => new Instance(name.startsWith(NAMED) ? name.slice(NAMED.length) : undefined))
      .filter((instance) => instance.installation());
  }

  /** How to name it on a command line. */
  get flag(): string {
    return this.name ? ` --name ${this.name}` : "";
  }

  /** The argument by which its process is known: a process id alone may be anyone's by now. */
  get marker(): string {
    return `--service=${this.pidFile}`;
  }

  get pidFile(): string {
    return join(this.folder, "pid");
  }

  get logFile(): string {
    return join(this.folder, "log");
  }

  get recordFile(): string {
    return join(this.folder, "installation.json");
  }

  installation(): Installation | undefined {
    const record = tryParse(readIfExists(this.recordFile) ?? "");
    return isObject(record) && URL.canParse(String(record.origin))
      ? record as unknown as Installation
      : undefined;
  }

  /** The id of its process, while that is accepting requests. */
  async pid(): Promise<number | undefined> {
    const pid = Number(readIfExists(this.pidFile));
    return pid > 1 && await this.owns(pid) ? pid : undefined;
  }

  async owns(pid: number): Promise<boolean> {
    return (await commandLineOf(pid)).includes(this.marker);
  }
}
