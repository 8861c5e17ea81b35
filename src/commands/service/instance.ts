import { dirname, join } from "node:path";
import type { Condition } from "../../agents/shared/launcher.ts";
import {
  home,
  namesIn,
  readIfExists,
  remove,
  statePath,
  statOf,
  writeWhole,
} from "../../base/system/paths.ts";
import { commandLineOf } from "../../base/system/processes.ts";
import { isObject, tryParse } from "../../base/wire/json.ts";
import type { Upstreams } from "../../core/upstreams/providers.ts";
import { Profile, usualProfiles } from "./profile.ts";

/** A base-URL variable as the profile sets it, and what it was before. */
export interface Variable {
  name: string;
  value: string;
  before?: string;
  /** The profile sets it only in a shell where all of these hold. */
  conditions?: Condition[];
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
const RECORD = "installation.json";
/** Where services are when XDG_STATE_HOME is unset. One that is elsewhere leaves its place here. */
const SERVICES = ".local/state/cliff/services";

const folderName = (name: string | undefined) => name ? NAMED + name : "default";
const signpost = (name: string | undefined) => home(SERVICES, folderName(name), "location");

/** The folder that the instance is installed in, whatever XDG_STATE_HOME was then; else a new one. */
function findFolder(name: string | undefined): string {
  const own = statePath("services", folderName(name));
  const hasRecord = (folder: string | undefined) => folder && statOf(join(folder, RECORD));
  if (hasRecord(own)) return own;
  const others = [
    home(SERVICES, folderName(name)),
    statOf(signpost(name)) && readIfExists(signpost(name)),
    ...name ? [] : foldersInProfiles(),
  ];
  return others.find(hasRecord) ?? own;
}

/** The first release left no signpost, but its block names the folder. */
function foldersInProfiles(): (string | undefined)[] {
  return Object.values(usualProfiles()).map((path) => {
    try {
      return new Profile(path).serviceFolder;
    } catch {
      return undefined;
    }
  });
}

/** One background proxy, installed or not, and where its files are. */
export class Instance {
  constructor(
    readonly name: string | undefined,
    readonly folder = findFolder(name),
  ) {}

  /** Every instance that is installed, the unnamed one first. */
  static all(): Instance[] {
    const names = ["default", ...namesIn(statePath("services")), ...namesIn(home(SERVICES))];
    return [...new Set(names)].sort()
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

  /** Where a process that could not start leaves its reason, for whoever started it. */
  get failureFile(): string {
    return join(this.folder, "failure");
  }

  get recordFile(): string {
    return join(this.folder, RECORD);
  }

  installation(): Installation | undefined {
    const record = tryParse(readIfExists(this.recordFile) ?? "");
    return isObject(record) && URL.canParse(String(record.origin))
      ? record as unknown as Installation
      : undefined;
  }

  /** Lets a shell with another XDG_STATE_HOME find it. */
  leaveSignpost(): void {
    if (this.folder === dirname(signpost(this.name))) return;
    try {
      writeWhole(signpost(this.name), this.folder);
    } catch { /* A home that cannot be written is one reason to set XDG_STATE_HOME. */ }
  }

  /** Removes its folder, and the signpost to it. */
  removeFiles(): void {
    remove(this.folder);
    const path = signpost(this.name);
    if (statOf(path) && readIfExists(path) === this.folder) remove(path);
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
