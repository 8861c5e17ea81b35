import { DEFAULT_STANDING_CHARS, type RuleSettings } from "../compaction/settings.ts";
import { Canonical } from "../dialects/canonical.ts";
import type { Dialect } from "../dialects/dialect.ts";
import type { CutStore } from "../store/cuts.ts";
import { ModelBook } from "../store/model_facts.ts";
import { type Bytes, sha256 } from "../wire/bytes.ts";
import { string } from "../wire/json.ts";
import { budgetFor, type BudgetSettings } from "./budget.ts";
import { Exchange } from "./exchange.ts";
import { Memory } from "./memory.ts";
import { read, type Reading } from "./reading.ts";
import { ReadingCache } from "./reading_cache.ts";
import { Summaries } from "./summaries.ts";

const MOST_MODEL_CHARS = 200;

/** Applies the rule to request bodies, remembering each conversation between its requests. */
export class Engine {
  readonly cache: ReadingCache;
  #memory: Memory;
  #summaries: Summaries;
  #settingsKey: string;

  constructor(
    private readonly settings: RuleSettings,
    private readonly budgeting: BudgetSettings,
    cacheBytes: number,
    cuts?: CutStore,
    readonly models: ModelBook = new ModelBook(),
  ) {
    this.cache = new ReadingCache(cacheBytes);
    this.#memory = new Memory(cuts);
    this.#summaries = new Summaries(settings);
    this.#settingsKey = settingsKey(settings, budgeting);
  }

  /** Throws if the body is not a request in this dialect. */
  read(dialect: Dialect, body: Bytes): Promise<Reading> {
    return read(dialect, body, this.settings, this.cache);
  }

  /** Finds the conversation that a request continues. `upstream` must hold no credentials. */
  async open(reading: Reading, upstream: string): Promise<Exchange> {
    const { dialect, messages, history } = reading;
    const trail = {
      scope: sha256(`${this.#settingsKey} ${dialect.name} ${upstream}`).slice(0, 16),
      history,
      hashAt: (depth: number) => messages[history.head.length + depth - 1]?.hash ?? "",
    };
    const model = modelOf(reading);
    const visit = await this.#memory.recall(trail);
    const facts = await this.models.get(upstream, model);
    const scale = visit.calibration?.model === model ? visit.calibration.scale : facts.scale;
    const budget = await budgetFor(this.budgeting, model, scale, facts.window);
    const { settings, models } = this;
    const shared = { settings, models, memory: this.#memory, summaries: this.#summaries };
    return new Exchange(reading, { ...shared, trail, facts, budget }, visit);
  }
}

/** Later settings are left out at their defaults, so that the first release's cuts are found. */
function settingsKey(settings: RuleSettings, budgeting: BudgetSettings): string {
  const { standingMaxChars, plain, ...first } = settings;
  const isDefault = standingMaxChars === (plain ? 0 : DEFAULT_STANDING_CHARS);
  return new Canonical({ ...first, ...budgeting, ...(!isDefault && { standingMaxChars }) }).text;
}

/** The model that a request names. */
export function modelOf({ envelope: { fields } }: Reading): string {
  return string(fields.model).slice(0, MOST_MODEL_CHARS).toWellFormed();
}

/** Whether the request holds only the part of its history that the server does not. */
export function heldByServer({ dialect, envelope, messages }: Reading): boolean {
  return dialect.heldByServer(envelope.fields) || messages.at(-1)?.heldByServer === true;
}
