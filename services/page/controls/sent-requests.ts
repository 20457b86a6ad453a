import { signal } from '@preact/signals';
import type { ComponentChildren } from 'preact';
import { newKey } from '../../../shared/client/client.ts';
import { leavesOutcomeUnknown } from '../../../shared/client/errors.ts';
import { networkNumber, recoveries } from '../connection/live-state.ts';
import type { Patience } from '../connection/source.ts';

/** What the network has on record under a key. */
export interface RequestAnswer {
  readonly tone: 'good' | 'plain' | 'warn';
  readonly words: ComponentChildren;
  readonly final: boolean;
  /** The key had been used before, so this request changed nothing. */
  readonly replayed?: boolean;
}

/** What a form's fields ask for, and how to ask it. */
export interface Operation {
  /** Equal for two operations that mean the same. */
  readonly fields: object;
  /** Names it until there is an answer: "$10.00 from A1 to A2". */
  readonly summary: string;
  /** How long it is sent again by itself, while no answer comes. */
  readonly retryForMs: number;
  /** `seenBefore` says that the page has already shown a final answer for this key. */
  send(key: string, patience: Patience, seenBefore: boolean): Promise<RequestAnswer>;
  /** Only reads. Undefined if nothing is on record under the key. */
  lookUp(key: string): Promise<RequestAnswer | undefined>;
}

export interface RequestProgress {
  /** `unknown` is after an error or a stop, which leaves open whether the request took effect. */
  readonly phase: 'sending' | 'answered' | 'unknown';
  /** Why there is no answer. */
  readonly trouble?: string;
  /** The trouble is true only while `recoveries` has this value. */
  readonly untilRecovery?: number;
  /** `absent` if the key was looked up and not found. */
  readonly answer?: RequestAnswer | 'absent' | undefined;
}

/** One key, and all that is known of it. Each request keeps its own answer, so none can be shown for another. */
export class SentRequest {
  readonly key = `page-${newKey().slice(0, 10)}`;
  readonly operation: Operation;
  readonly progress = signal<RequestProgress>({ phase: 'answered' });
  #sending: AbortController | undefined;

  constructor(operation: Operation) {
    this.operation = operation;
  }

  /** Its caller has yet to be told whether it took effect. */
  get isOpen(): boolean {
    return this.progress.value.phase !== 'answered';
  }

  get hasFinalAnswer(): boolean {
    const { answer } = this.progress.value;
    return typeof answer === 'object' && answer.final;
  }

  async send(): Promise<void> {
    if (this.progress.value.phase === 'sending') return;
    this.#sending = new AbortController();
    const { signal } = this.#sending;
    const [seenBefore, untilRecovery] = [this.hasFinalAnswer, recoveries.value];
    // An error that rejects one attempt says nothing of an earlier attempt that got no answer.
    let inDoubt = this.isOpen;
    const report = (progress: RequestProgress): void => {
      if (!signal.aborted) this.progress.value = progress;
    };
    const onRetry = ({ message }: Error): void => {
      inDoubt = true;
      report({ phase: 'sending', trouble: message });
    };
    report({ phase: 'sending' });
    try {
      const patience = { retryForMs: this.operation.retryForMs, onRetry, signal };
      report({ phase: 'answered', answer: await this.operation.send(this.key, patience, seenBefore) });
    } catch (error) {
      const trouble = (error as Error).message;
      if (leavesOutcomeUnknown(error)) report({ phase: 'unknown', trouble, untilRecovery });
      else report({ phase: inDoubt ? 'unknown' : 'answered', trouble });
    }
  }

  get canStop(): boolean {
    return this.progress.value.phase === 'sending' && this.operation.retryForMs > 0;
  }

  /** An attempt that has already left may still take effect, so the outcome is unknown. */
  stopRetrying(): void {
    if (!this.canStop) return;
    this.#sending?.abort();
    this.progress.value = { phase: 'unknown', trouble: 'The page has stopped sending it.' };
  }

  /** Even a key that is absent may yet arrive, as when a frozen node wakes and reads its sockets. */
  get needsLookUp(): boolean {
    const { phase, answer } = this.progress.value;
    return !this.hasFinalAnswer && (phase === 'unknown' || answer !== undefined);
  }

  async lookUp(): Promise<void> {
    const before = this.progress.value;
    const known = typeof before.answer === 'object' ? before.answer : undefined;
    const answer = await this.operation.lookUp(this.key).then(
      (found) => (found ? { ...known, ...found } : 'absent'),
      () => known,
    );
    // If it has been sent again meanwhile, this is old news.
    if (this.progress.value === before) this.progress.value = { ...before, answer };
  }
}

// These outlive the forms, which are gone while a lab or a replay is on show.

/** Each form's latest request, by the form's label. */
export const latest = signal<Readonly<Record<string, SentRequest>>>({});

/** Requests that were still open when their form moved on. They stay on show until they are dismissed. */
export const earlier = signal<readonly SentRequest[]>([]);

networkNumber.subscribe(() => {
  latest.value = {};
  earlier.value = [];
});

export function setAside(request: SentRequest | undefined): void {
  if (request?.isOpen && !earlier.value.includes(request)) earlier.value = [...earlier.value, request];
}

export function setAsideAll(): void {
  for (const request of Object.values(latest.value)) setAside(request);
}

export function stopAllRetries(): void {
  for (const request of [...Object.values(latest.value), ...earlier.value]) request.stopRetrying();
}

/** Takes it off the page, and out of its form too. */
export function dismiss(request: SentRequest): void {
  earlier.value = earlier.value.filter((other) => other !== request);
  latest.value = Object.fromEntries(Object.entries(latest.value).filter(([, other]) => other !== request));
}
