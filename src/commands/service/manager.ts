import type { Installation, Instance } from "./instance.ts";

/** A way to keep a proxy running in the background. */
export interface Manager {
  name: string;
  /** Completes "cliff is running as …". */
  runsAs: string;
  available(): Promise<boolean>;
  /** The file that defines the service, for managers that have one. */
  definition?: {
    path(instance: Instance): string;
    text(instance: Instance, installation: Installation): string;
  };
  /** Starts the service from its definition, in place of any that is running. */
  start(instance: Instance, launch: Pick<Installation, "command" | "env">): Promise<void>;
  /** Stops the service for good. It need not be running. */
  stop(instance: Instance): Promise<void>;
}
