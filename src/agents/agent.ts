import type { Conventions } from "../core/conventions/contract.ts";
import type { Launcher } from "./shared/launcher.ts";
import type { LogFormat } from "./shared/transcript.ts";

/** All that cliff knows of one agent. */
export interface Agent {
  /** Who it is, what it injects, and what its tools mean. */
  conventions: Conventions;
  /** Where its requests go, and how to start it so that they come to the proxy. */
  launcher?: Launcher;
  /** Where it saves its sessions, and how to read them. */
  log?: LogFormat;
  /** The npm package that the tests install and run. */
  tested?: { package: string; version: string };
}
