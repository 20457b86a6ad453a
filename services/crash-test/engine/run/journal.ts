import { createHash } from 'node:crypto';
import type { InterceptedRequest, RequestOutcome } from '../../adapters/proxy.ts';

/** Something that a worker says, and who says it when. */
export interface WorkerRequest extends InterceptedRequest {
  /** The same in every run: a digest of who says what to whom. */
  readonly name: string;
  /** The worker's name in the test, or `send`. */
  readonly worker: string;
  /** Which of that worker's processes, as the report names it. */
  readonly process: string;
  /** The item of work that was handed out last, or -1 before the first. */
  readonly item: number;
}

export interface Step extends WorkerRequest, RequestOutcome {
  readonly atMs: number;
}

/** What the tester did, or saw happen. */
export interface Remark {
  readonly kind: 'work' | 'fault' | 'repair';
  readonly text: string;
  /** A column of the diagram. */
  readonly where: string;
}

export type JournalEntry = Step | Remark;

export const isStep = (entry: JournalEntry): entry is Step => 'name' in entry;

export function nameOf(worker: string, { peer, normalized }: InterceptedRequest): string {
  return createHash('sha256').update(`${worker}\0${peer}\0${normalized}`).digest('hex').slice(0, 8);
}

/** While a worker computes or waits for a core, time counts this little, though not for ever. */
const busyRate = 0.15;
const busyGraceMs = 15_000;
/** A longer gap between two ticks means that the tester itself had no core. */
const longestTickMs = 100;
/** Words may be waiting unread in a socket, so calm is never found in one tick. */
const mostCalmPerTickMs = 25;

/** All that happens in one run, and the two clocks by which the run is found to be over. */
export class Journal {
  readonly entries: JournalEntry[] = [];
  /** How long the wires have carried nothing but polls and heartbeats. */
  calmMs = 0;
  /** How long nothing has got any further: no work handed out or finished, no fault, no change to the data. */
  noProgressMs = 0;
  longestNoProgressMs = 0;
  /** When something last got further. */
  progressAtMs = performance.now();
  /** When work was last handed out, or a fault landed. */
  stirredAtMs = performance.now();
  /** Steps that are with a server, and will be answered. */
  inFlight = 0;
  effects = 0;
  item = -1;
  readonly uncommitted = new Set<object>();
  readonly #repeats = new Map<string, number>();
  readonly #mayRepeat: (step: Step) => number;
  #tickedAtMs = performance.now();

  /** `mayRepeat` says how often a step can come with no progress before it is taken for a poll. */
  constructor(mayRepeat: (step: Step) => number) {
    this.#mayRepeat = mayRepeat;
  }

  get steps(): Step[] {
    return this.entries.filter(isStep);
  }

  async awaits<Answer>(answer: Promise<Answer>): Promise<Answer> {
    this.inFlight++;
    return answer.finally(() => this.inFlight--);
  }

  record(step: Step): void {
    this.entries.push(step);
    if (step.durable) this.effects++;
    const key = `${step.name} ${step.found}`;
    const repeats = (this.#repeats.get(key) ?? 0) + 1;
    this.#repeats.set(key, repeats);
    if (repeats <= this.#mayRepeat(step)) this.calmMs = 0;
  }

  note(kind: Remark['kind'], where: string, text: string): void {
    this.entries.push({ kind, where, text });
    if (kind !== 'repair') this.stirredAtMs = performance.now();
    this.calmMs = 0;
  }

  progress(): void {
    this.noProgressMs = 0;
    this.progressAtMs = performance.now();
    this.#repeats.clear();
  }

  tick(workersBusy: boolean): void {
    const nowMs = performance.now();
    const elapsedMs = Math.min(nowMs - this.#tickedAtMs, longestTickMs);
    const slowed = nowMs - this.progressAtMs < busyGraceMs ? elapsedMs * busyRate : elapsedMs;
    this.#tickedAtMs = nowMs;
    this.calmMs += Math.min(workersBusy || this.inFlight > 0 ? slowed : elapsedMs, mostCalmPerTickMs);
    this.noProgressMs += workersBusy ? slowed : elapsedMs;
    this.longestNoProgressMs = Math.max(this.longestNoProgressMs, this.noProgressMs);
  }
}
