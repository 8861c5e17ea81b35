import type { Log } from "../../base/system/log.ts";
import { newSecret } from "../../base/system/secret.ts";
import type { Conventions } from "../conventions/contract.ts";
import type { Proxy } from "../proxy/proxy.ts";
import type { Settings } from "../settings/table.ts";
import type { Upstreams } from "../upstreams/providers.ts";
import { bind, type Handler, type Listener } from "./listener.ts";
import type { NetworkOf } from "./server.ts";

const HOST = "127.0.0.1";
/** Loading cannot be interrupted, so it would hold up the exit of a command that ends at once. */
const HEAD_START_MS = 50;

/** A proxy that can listen before its code is loaded, so that an agent need not wait to start. */
export class LazyProxy {
  readonly secret: string;
  #folder = Deno.cwd();
  #proxy: Proxy | undefined;
  #loading: Promise<Proxy> | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    readonly settings: Settings,
    private readonly log: Log,
    private readonly conventions: readonly Conventions[],
    proxy?: Proxy,
  ) {
    this.#proxy = proxy;
    this.secret = proxy?.secret ?? newSecret();
  }

  /** One that has nothing left to load. */
  static of(proxy: Proxy): LazyProxy {
    return new LazyProxy(proxy.settings, proxy.log, proxy.knownAgents.all, proxy);
  }

  /** The proxy, if it is there yet. It is once any request has been answered. */
  get loaded(): Proxy | undefined {
    return this.#proxy;
  }

  load(): Promise<Proxy> {
    return this.#loading ??= Promise.all([import("../proxy/proxy.ts"), import("./server.ts")])
      .then(([{ Proxy }]) =>
        this.#proxy ??= new Proxy(this.settings, this.log, this.conventions, {
          secret: this.secret,
          runFolder: this.#folder,
        })
      );
  }

  /** Loads while an agent starts, which takes longer, so that its first request does not wait. */
  loadSoon(): void {
    this.#timer ??= setTimeout(() => this.load(), HEAD_START_MS);
  }

  /** Serves on a free loopback port. A request that comes early waits for the code. */
  listen(upstreams: Upstreams, networkOf: NetworkOf): Listener {
    let handler: Promise<Handler> | undefined;
    const loadHandler = async () => {
      const proxy = await this.load();
      return (await import("./server.ts")).handlerFor(proxy, upstreams, HOST, networkOf);
    };
    return bind(
      HOST,
      0,
      async (request) => (await (handler ??= loadHandler()))(request),
      async () => {
        // Loading must not use up the time that requests have to finish.
        await handler;
        this.#proxy?.monitor.feed.close();
      },
    );
  }

  async close(): Promise<void> {
    clearTimeout(this.#timer);
    await this.#proxy?.close();
  }
}
