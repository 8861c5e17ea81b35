import type { Endpoint, Extras } from "../../agents/shared/launcher.ts";
import { statePath } from "../../base/system/paths.ts";
import type { Proxy } from "../../core/proxy/proxy.ts";
import { announce } from "../../core/server/run_notes.ts";
import { listen, type Listener } from "../../core/server/server.ts";
import { upstreamsIn } from "../../core/settings/resolve.ts";
import type { Network } from "../../core/upstreams/network.ts";
import type { Upstreams } from "../../core/upstreams/providers.ts";
import { adoptEndpoint, overriding } from "./adopt.ts";
import { refuseToStart, type RoutedCommand, routingOf, sentenceFor } from "./command.ts";
import { adoptCapped, cappedBy, isInsideACap } from "./nesting.ts";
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
    private readonly proxy: Proxy,
    private readonly label: string,
    readonly omissions = new Omissions(),
  ) {
    this.#files = new TempFiles(omissions);
  }

  /** The command, routed through this session, and what to say before it starts. */
  async route(
    words: readonly string[],
    cwd: string,
    extras: Extras = {},
  ): Promise<RoutedCommand & { warnings: string[]; usesAModel: boolean }> {
    const { endpoints, obstacles, network, launch } = await routingOf(words, cwd);
    refuseToStart(obstacles, this.proxy.cap);
    this.#folder = cwd;
    this.#network = network;

    const addresses = new Map<Endpoint, string>();
    for (const endpoint of endpoints) addresses.set(endpoint, await this.#standInFor(endpoint));
    const { command, env } = await launch({
      ...extras,
      isShadow: this.proxy.settings.shadow,
      addressOf(endpoint) {
        const address = addresses.get(endpoint);
        if (!address) throw new Error("a launcher asked for an endpoint that it had not listed");
        return address;
      },
      tempFile: (name, text) => this.#files.required(name, text),
      optionalFile: (extra, name, text) => this.#files.optional(extra, name, text),
    });
    if (this.proxy.cap?.isSet || isInsideACap()) {
      Object.assign(env, cappedBy(this.#ports.map(({ listener }) => listener.origin)));
    }
    const usesAModel = endpoints.length > 0 || obstacles.length > 0;
    return { command, env, warnings: obstacles.map(sentenceFor), usesAModel };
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

  /** The base URL at which this session takes an endpoint's requests. */
  async #standInFor(endpoint: Endpoint): Promise<string> {
    const { provider, signWith } = endpoint;
    const adopt = isInsideACap() && !endpoint.isSpare ? adoptCapped : adoptEndpoint;
    const { upstreams, path } = await adopt(endpoint, upstreamsIn(this.proxy.settings));
    const address = this.#serve(provider ? [provider] : ["anthropic", "openai"], upstreams) + path;
    if (!signWith) return address;
    const loan = this.proxy.signing.lend(signWith);
    this.#loans.defer(loan.withdraw);
    return address + loan.path;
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
        listener: listen(this.proxy, own, "127.0.0.1", 0, () => this.#network),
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
