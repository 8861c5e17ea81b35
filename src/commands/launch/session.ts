import type { Extras } from "../../agents/shared/launcher.ts";
import { statePath } from "../../base/system/paths.ts";
import type { LazyProxy } from "../../core/server/lazy_proxy.ts";
import type { Listener } from "../../core/server/listener.ts";
import { announce } from "../../core/server/run_notes.ts";
import { upstreamsIn } from "../../core/settings/resolve.ts";
import type { Network } from "../../core/upstreams/network.ts";
import { mountOf, type Upstreams } from "../../core/upstreams/providers.ts";
import { adopt, type Adoption, adoptPlatform, overriding, USUAL_PATH } from "./adopt.ts";
import { routeCommand, type RoutedCommand } from "./command.ts";
import { Omissions } from "./omissions.ts";
import { TempFiles } from "./temp_files.ts";

/** A command's helpers may still be finishing a request when it exits. */
const DRAIN_MS = 200;

/** What a run lacks if it cannot leave its note or its secret. */
const LISTING = "the note by which other cliff commands find it";

/**
 * A proxy on free ports, for one command. An agent may use two gateways that speak the same API;
 * each gets a port of its own, so that one's key cannot reach the other.
 */
export class Session {
  #ports: { upstreams: Upstreams; serves: Set<keyof Upstreams>; listener: Listener }[] = [];
  #folder: string | undefined;
  #files: TempFiles;
  #network: Network | undefined;
  #loans = new DisposableStack();

  #withdraw = () => {};

  /** `label` names it in `status` and `watch`. */
  constructor(
    private readonly proxy: LazyProxy,
    private readonly label: string,
    readonly omissions = new Omissions(),
  ) {
    this.#files = new TempFiles(omissions);
  }

  /** The command, routed through this session. */
  route(command: readonly string[], cwd: string, extras: Extras = {}): Promise<RoutedCommand> {
    this.#folder = cwd;
    const named = upstreamsIn(this.proxy.settings);
    return routeCommand(command, {
      ...extras,
      env: Deno.env.toObject(),
      cwd,
      isShadow: this.proxy.settings.shadow,
      route: async (provider, own) => {
        const { upstreams, path }: Adoption = own && !named[provider]
          ? await adopt(provider, own)
          : { upstreams: {}, path: USUAL_PATH[provider] };
        return this.#serve([provider], overriding(upstreams, named)) + path;
      },
      routeTo: async (own) => {
        const [openai, anthropic] = [await adopt("openai", own), await adopt("anthropic", own)];
        const upstreams = { ...openai.upstreams, ...anthropic.upstreams };
        return this.#serve(["anthropic", "openai"], upstreams) + openai.path;
      },
      routePlatform: async (platform, own) => {
        const upstream = named[platform] ?? await adoptPlatform(platform, own);
        return this.#serve([platform], { [platform]: upstream }) + mountOf(platform);
      },
      signWith: async (login) => {
        const { path, withdraw } = (await this.proxy.load()).signing.lend(login);
        this.#loans.defer(withdraw);
        return path;
      },
      useNetwork: (network) => this.#network = network,
      tempFile: (name, text) => this.#files.required(name, text),
      optionalFile: (extra, name, text) => this.#files.optional(extra, name, text),
    });
  }

  async close(): Promise<void> {
    try {
      this.#withdraw();
    } catch { /* Whoever next finds the files of a run that has ended clears them away. */ }
    this.#loans.dispose();
    await this.#files.remove();
    await Promise.all(this.#ports.map(({ listener }) => listener.drain(DRAIN_MS)));
    await this.proxy.close();
  }

  /** The origin of a port that sends these providers' requests to these upstreams. */
  #serve(providers: (keyof Upstreams)[], upstreams: Upstreams): string {
    let port = this.#ports.find(({ serves, upstreams: own }) =>
      providers.every((name) => own[name] === upstreams[name] || (!own[name] && !serves.has(name)))
    );
    if (!port) {
      const own = {};
      port = {
        upstreams: own,
        serves: new Set(),
        listener: this.proxy.listen(own, () => this.#network),
      };
      if (this.#ports.push(port) === 1) {
        const run = { origin: port.listener.origin, label: this.label, folder: this.#folder };
        this.#withdraw = announce(
          run,
          this.proxy.secret,
          (error) => this.omissions.add(LISTING, statePath(), error),
        );
      }
    }
    Object.assign(port.upstreams, overriding(upstreams, port.upstreams));
    for (const provider of providers) port.serves.add(provider);
    return port.listener.origin;
  }
}
