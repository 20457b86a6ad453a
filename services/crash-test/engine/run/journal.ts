import { createHash } from 'node:crypto';
import type { InterceptedRequest, RunLog } from '../../adapters/adapter.ts';
import { RunClock } from './run-end.ts';
import type { Step, StepProfile } from './step-profile.ts';

/** Something that the tester did, or saw happen. */
export interface Remark {
  readonly kind: 'work' | 'fault' | 'repair';
  readonly text: string;
  /** The column of the diagram in which it stands. */
  readonly where: string;
}

export type JournalEntry = Step | Remark;

export const isStep = (entry: JournalEntry): entry is Step => 'name' in entry;

export function nameOf(worker: string, { peer, normalized }: InterceptedRequest): string {
  return createHash('sha256').update(`${worker}\0${peer}\0${normalized}`).digest('hex').slice(0, 8);
}

/** From this many repeats on, a statement is taken to stand in a loop over many rows. */
export const longLoop = 20;

/** Records all that happens in one run, and tells the run's clock what counts as activity. */
export class Journal implements RunLog {
  readonly entries: JournalEntry[] = [];
  readonly clock = new RunClock();
  /** How many requests are with a server, and will be answered. */
  inFlight = 0;
  /** How many steps have had a lasting effect. */
  effects = 0;
  /** How many of those were the application's own work, and no heartbeat or acknowledgement. */
  ownEffects = 0;
  /** When a worker last made a request that the journal shows. */
  lastStepAtMs = 0;
  /** The item of work that was handed out last. */
  item = -1;
  readonly #profile: StepProfile;
  /** How often each request has come since the last progress. */
  readonly #repeats = new Map<string, number>();
  /** By name, how many more lasting effects a clean run had. */
  readonly #owed: Map<string, number>;
  /** By name, how many more rounds of a long loop are no sign that it is endless. */
  readonly #roundsLeft: Map<string, number>;
  /** The polls that have not come back empty since the last lasting effect. */
  #awaitedPolls: Set<string>;
  /** By name, the text of the last step that found or wrote something. */
  readonly #lastTexts = new Map<string, string>();
  #retryAllAtMs = 0;

  constructor(profile: StepProfile) {
    this.#profile = profile;
    this.#owed = new Map(profile.effects);
    // A fault may make the worker go through its loop a second time, and a rival a third.
    const loops = [...profile.counts].filter(([, count]) => count > longLoop);
    this.#roundsLeft = new Map(loops.map(([name, count]) => [name, 3 * count]));
    this.#awaitedPolls = new Set(profile.pollsForWork);
  }

  get steps(): Step[] {
    return this.entries.filter(isStep);
  }

  get owesEffects(): boolean {
    return [...this.#owed.values()].some((count) => count > 0);
  }

  get pollsFoundNothing(): boolean {
    return this.#awaitedPolls.size === 0;
  }

  async awaits<Answer>(answer: Promise<Answer>): Promise<Answer> {
    this.inFlight++;
    return answer.finally(() => this.inFlight--);
  }

  record(step: Step): void {
    const { name, found, durable, item } = step;
    const counts = this.#profile.isStep(step);
    this.entries.push(step);
    if (step.role !== 'framing') this.lastStepAtMs = step.atMs;
    if (this.#profile.isOwnEffect(step)) this.ownEffects++;
    if (durable) {
      this.effects++;
      this.#owed.set(name, (this.#owed.get(name) ?? 0) - 1);
      if (counts) this.#awaitedPolls = new Set(this.#profile.pollsForWork);
    } else if (!found) this.#awaitedPolls.delete(name);

    // A request that keeps coming while nothing progresses is a poll or a retry, and the workers are idle despite it.
    const repeats = (this.#repeats.get(`${name} ${found}`) ?? 0) + 1;
    this.#repeats.set(`${name} ${found}`, repeats);
    if ((counts || item < 0) && repeats <= 2 + (this.#profile.counts.get(name) ?? 0)) this.clock.sawActivity();

    // One statement with new values each time is a loop over rows, whose transaction may show nothing for a long while.
    if (counts && found && repeats > longLoop && this.#lastTexts.get(name) !== step.text) this.clock.sawLongLoop();
    if (found) this.#lastTexts.set(name, step.text);

    // A loop that came to an end in a clean run may take as long as it needs, since the other runs slow it down.
    const roundsLeft = this.#roundsLeft.get(name);
    if (roundsLeft) {
      this.#roundsLeft.set(name, roundsLeft - 1);
      this.clock.sawInput();
    }
  }

  isRetryDue(tries: number, triedAtMs: number): boolean {
    // The pauses grow, because the work may be waiting for a lease to run out.
    const pauseMs = tries === 0 ? 0 : Math.min(2_000, 30 * 3 ** tries);
    return triedAtMs < this.#retryAllAtMs || performance.now() - triedAtMs >= pauseMs;
  }

  /** Ends the pause of all work that waits to be tried again. */
  retryAll(): void {
    this.#retryAllAtMs = performance.now();
  }

  note(kind: Remark['kind'], where: string, text: string): void {
    this.entries.push({ kind, where, text });
    this.#awaitedPolls = new Set(this.#profile.pollsForWork);
    this.clock.sawActivity();
  }

  progress(): void {
    this.clock.sawProgress();
    this.#repeats.clear();
  }
}
