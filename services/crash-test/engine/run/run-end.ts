import type { WorkState } from '../../adapters/adapter.ts';
import { type CheckedCrashTest, usesSend } from '../../definition/definition.ts';
import type { StepProfile } from './step-profile.ts';

// Decides when a run is over. No worker says "I have finished", so that must be inferred from what it stops doing.
// This file does no I/O and reads no clock of its own, so `test/crash-test/run-end.test.ts` can try every case.
//
// A clean run is one with no faults. A lasting effect is a change that outlives the worker, such as a COMMIT. A poll is
// a request by which a worker looks for work. A run is in one of three states:
//
//   working  Some work is unfinished, a fault holds a worker, or a poll has yet to come back empty.
//   settled  The work handed out so far is done, or is stuck. If there is more, the next item is handed out.
//   at rest  It is settled, no transaction is open, and the workers have been idle for a moment.
//
// A run that is at rest with the right data is over. If a fault has left the data wrong, time is made to pass, in case a
// lease must run out first or a sweep must come. Failing that, the run is over once it has made no progress for too long.

/** Every duration that bears on the end of a run. */
export const timing = {
  /** How long the workers must be idle before a settled run is at rest. */
  restMs: 40,
  /** How long a run that is not at rest goes without progress before its data is read, and how long a reading holds. */
  readDataAfterMs: 250,
  /** The next item waits this long for a loop that has only just been woken, or that polls with the same statement as another. */
  secondPollerMs: 150,
  /** What a run with short time-outs waits, on top of twice the longest pause between two steps of a clean run. */
  quickMs: 600,
  /** The default `timeout`: how long wrong data may stay unchanged, after all the work is acknowledged. */
  defaultMs: 10_000,
  /** The default where a `send` command queues the work, since such a queue recovers in its own time. */
  defaultWithSendMs: 15_000,
  /** Unfinished work may be waiting for a lease to run out, and leases often last 30 s. */
  unfinishedMs: 35_000,
  /** A worker whose clock cannot be fast-forwarded may look for abandoned work only once a minute. */
  sweepMs: 65_000,
  /** How long work that keeps failing is retried when the data is right, or when there was no fault. */
  stuckMs: 2_500,
  /** How much longer than two time-outs the data may go on changing after the last item or fault. */
  unsettledMs: 10_000,
  /** How many time-outs one item may take, as long as the worker is seen to go through a long loop of statements. */
  longLoopTimeouts: 12,
  /** While a worker computes, or waits for a core or a server, time counts at this rate, so that a busy machine fails nobody. */
  busyRate: 0.15,
  /** After this long without progress, a busy worker's time counts in full, because it may be in an endless loop. */
  busyGraceMs: 15_000,
  /** A longer gap between two ticks means that the tester itself had no core, so the excess does not count. */
  longestTickMs: 100,
  /** A request may be waiting unread in a socket, so it takes several quiet ticks before the workers count as idle. */
  mostIdlePerTickMs: 25,
} as const;

export function timeoutOf(test: Pick<CheckedCrashTest, 'timeoutMs' | 'work'>): number {
  return test.timeoutMs ?? (usesSend(test) ? timing.defaultWithSendMs : timing.defaultMs);
}

/** Measures for how long nothing has happened in a run. */
export class RunClock {
  /** For how long the workers have sent nothing but polls and heartbeats. */
  idleMs = 0;
  /** For how long there has been no progress: no work handed out or finished, no fault, and no change to the data. */
  noProgressMs = 0;
  longestNoProgressMs = 0;
  progressAtMs: number;
  /** When there was last a good reason for the data to change, such as a new item or a fault. A retry is none. */
  inputAtMs: number;
  readonly now: () => number;
  #longLoopAtMs = Number.NEGATIVE_INFINITY;
  #tickedAtMs: number;

  constructor(now = (): number => performance.now()) {
    this.now = now;
    this.progressAtMs = this.inputAtMs = this.#tickedAtMs = now();
  }

  sawActivity(): void {
    this.idleMs = 0;
  }

  sawProgress(): void {
    this.noProgressMs = 0;
    this.progressAtMs = this.now();
  }

  sawLongLoop(): void {
    this.sawActivity();
    this.sawProgress();
    this.#longLoopAtMs = this.progressAtMs;
  }

  /** Whether a worker was in a long loop of statements at most this long before the last progress. */
  wasLoopingWithin(ms: number): boolean {
    return this.progressAtMs - this.#longLoopAtMs < ms;
  }

  sawInput(): void {
    this.inputAtMs = this.now();
  }

  tick({ workersBusy, awaitsServer }: { workersBusy: boolean; awaitsServer: boolean }): void {
    const nowMs = this.now();
    const elapsedMs = Math.min(nowMs - this.#tickedAtMs, timing.longestTickMs);
    const slowedMs = nowMs - this.progressAtMs < timing.busyGraceMs ? elapsedMs * timing.busyRate : elapsedMs;
    this.#tickedAtMs = nowMs;
    this.idleMs += Math.min(workersBusy || awaitsServer ? slowedMs : elapsedMs, timing.mostIdlePerTickMs);
    this.noProgressMs += workersBusy || awaitsServer ? slowedMs : elapsedMs;
    this.longestNoProgressMs = Math.max(this.longestNoProgressMs, this.noProgressMs);
  }
}

/** What stays the same throughout a run. */
export interface RunRules {
  readonly test: Pick<CheckedCrashTest, 'timeoutMs' | 'work'>;
  readonly baseline: Pick<StepProfile, 'gapMs' | 'pauseMs' | 'endsWithAnswer' | 'hasConsumerLoop' | 'waitsInServer'>;
  readonly hasFaults: boolean;
  /** A fault of this run can leave an item taken and unfinished. */
  readonly interruptsWork?: boolean;
  /** No time limit applies, because somebody may have stopped the worker in a debugger. */
  readonly isDebugged?: boolean | undefined;
  /** Use short time-outs, to search quickly. A failure found this way is run again with the full time-outs. */
  readonly quick: boolean;
  /** For a clean run: whether to go on watching it after it has ended well. */
  readonly keepsWatching?: ((noProgressMs: number, now: Situation) => boolean) | undefined;
}

/** How a run stands at one moment. */
export interface Situation {
  readonly work: WorkState;
  readonly hasMoreWork: boolean;
  /** A caller or a producer is still trying. */
  readonly awaitsAnswer: boolean;
  readonly workersReady: boolean;
  /** The servers to which any worker has connected so far. */
  readonly peers: ReadonlySet<string>;
  /** A fault holds a worker at a step. */
  readonly isHeld: boolean;
  /** An outage has begun, and the service is not yet back. */
  readonly isInOutage: boolean;
  readonly canPassTime: boolean;
  readonly hasPassedTime: boolean;
  /** Whether the workers' own clocks can be fast-forwarded further, or have gone as far as any sweep is waited for. */
  readonly fastForward: 'possible' | 'impossible' | 'complete';
  /** The worker polls its tables, or a row is half done, so a periodic sweep for abandoned work may be on its way. */
  readonly mayBeSwept: boolean;
  /** A worker has made a request since the last progress, or has ended because its work is done. */
  readonly hasLookedAgain: boolean;
  readonly hasUncommittedWrites: boolean;
  /** Since the last lasting effect, each poll by which a clean run found work has come back empty. */
  readonly pollsFoundNothing: boolean;
  /** A clean run had lasting effects that this run has not had yet. */
  readonly owesEffects: boolean;
  readonly faults: 'none-injected' | 'some-injected' | 'all-injected';
  /** The last reading of the data. `doubled` is wrong in a way that no waiting will mend. */
  readonly data: { readonly is: 'right' | 'wrong' | 'doubled'; readonly atMs: number; readonly isStale: boolean };
}

export type Decision =
  | 'wait'
  | 'hand-out-next-item'
  | 'read-data'
  | 'pass-time'
  | 'fast-forward'
  /** The worker has stopped trying the item that an outage hit. */
  | 'end-outage'
  /** The run is over, and its data is right. */
  | 'ended-well'
  /** The run is over, because it made no progress for too long. */
  | 'timed-out'
  /** The run is over, because it made progress for too long. */
  | 'never-settles'
  /** The same, while the worker was going through a long loop of statements. */
  | 'loops-too-long';

export function decide(now: Situation, clock: RunClock, rules: RunRules): Decision {
  const { idleMs, noProgressMs } = clock;
  const { baseline } = rules;
  const timeoutMs = timeoutOf(rules.test);
  const isLooping = clock.wasLoopingWithin(timeoutMs);
  const longestMs = isLooping ? timing.longLoopTimeouts * timeoutMs : 2 * timeoutMs + timing.unsettledMs;
  // A sweep that comes after a minute of silence is not data that has been changing for a minute.
  const changingMs = clock.progressAtMs - clock.inputAtMs - clock.longestNoProgressMs;
  if (changingMs > longestMs && !rules.isDebugged) return isLooping ? 'loops-too-long' : 'never-settles';

  // The worker has had its chance to go on by itself.
  const pauseMs = timing.readDataAfterMs + baseline.pauseMs + (now.pollsFoundNothing ? 0 : 2 * baseline.gapMs);
  const mayPassTime = now.faults !== 'none-injected' && !now.isHeld && now.workersReady;
  const wayToPassTime = mayPassTime && noProgressMs > pauseMs ? wayToPassTimeIn(now, idleMs) : undefined;
  if (now.isInOutage) {
    if (wayToPassTime) return wayToPassTime;
    return noProgressMs >= (now.workersReady ? briefWaitMs(rules) : timeoutMs) ? 'end-outage' : 'wait';
  }

  const pollsAreDone = now.pollsFoundNothing || noProgressMs >= briefWaitMs(rules);
  const isSettled = now.work !== 'busy' && !now.isHeld && pollsAreDone;
  if (isSettled && now.hasMoreWork) {
    const pollersHaveLooked = !baseline.hasConsumerLoop || idleMs >= timing.secondPollerMs;
    return pollersHaveLooked || noProgressMs >= briefWaitMs(rules) ? 'hand-out-next-item' : 'wait';
  }

  // If nothing acknowledges the work, a worker that seems idle may only be in one of its usual pauses.
  const restMs = timing.restMs + (baseline.endsWithAnswer ? 0 : baseline.pauseMs);
  const isAtRest = isSettled && now.workersReady && !now.hasUncommittedWrites && idleMs >= restMs;
  if (!isAtRest && noProgressMs <= timing.readDataAfterMs) return 'wait';

  const readAgoMs = clock.now() - now.data.atMs;
  if (readAgoMs >= (now.data.isStale ? timing.restMs : timing.readDataAfterMs)) return 'read-data';
  if (now.data.isStale) return 'wait';

  const isRight = isSettled && now.data.is === 'right' && !now.awaitsAnswer;
  if (isRight && isAtRest && !mayStillChange(now, noProgressMs, rules)) return 'ended-well';
  const mayAwaitLease = now.data.is === 'wrong' || now.work !== 'done' || (now.owesEffects && usesSend(rules.test));
  // Where the data is right, a sweep has nothing to repair.
  if (wayToPassTime && mayAwaitLease && !(isRight && wayToPassTime === 'fast-forward')) return wayToPassTime;
  if (noProgressMs < limitMs(now, isRight, rules)) return 'wait';
  if (isRight && now.workersReady) return 'ended-well';
  // The pause of a worker that polls slowly can be longer than the time-out, and its lease must still get to run out.
  return (mayPassTime && mayAwaitLease && wayToPassTimeIn(now, Number.POSITIVE_INFINITY)) || 'timed-out';
}

/** The stored times are moved first, so that a sweep finds the leases expired when its timer fires. */
function wayToPassTimeIn({ canPassTime, fastForward }: Situation, idleMs: number): Decision | undefined {
  if (canPassTime) return idleMs >= timing.secondPollerMs ? 'pass-time' : undefined;
  return fastForward === 'possible' ? 'fast-forward' : undefined;
}

/** Long enough for whatever a clean run does unprompted. */
function briefWaitMs({ test, baseline }: RunRules): number {
  return Math.min(timeoutOf(test), timing.quickMs + 2 * baseline.gapMs);
}

/** Right data may be only a stage on the way. While an acknowledgement is owed, for instance, its message may come again. */
function mayStillChange(now: Situation, noProgressMs: number, rules: RunRules): boolean {
  if (rules.keepsWatching) return rules.keepsWatching(noProgressMs, now);
  if (now.work === 'stuck') return noProgressMs < timing.stuckMs;
  if (now.faults === 'all-injected' && !now.owesEffects) return false;
  const awaitsRedelivery = usesSend(rules.test) && rules.hasFaults && now.faults !== 'none-injected';
  return noProgressMs < (awaitsRedelivery ? timeoutOf(rules.test) : briefWaitMs(rules));
}

/** How long the run may go without progress. Too short a limit makes slow work look lost. */
function limitMs(now: Situation, isRight: boolean, rules: RunRules): number {
  const timeoutMs = timeoutOf(rules.test);
  if (rules.isDebugged) return Number.POSITIVE_INFINITY;
  // The fault ends its own hold long before this.
  if (now.isHeld) return timing.sweepMs + timing.unfinishedMs + timeoutMs;
  // The data is right, and only an open transaction or a late effect keeps the run from being over.
  if (isRight) return timeoutMs + rules.baseline.pauseMs;
  // A worker that is starting again cannot be blamed for doing nothing.
  if (!now.workersReady && rules.quick) return timeoutMs;
  if (rules.quick || (now.work === 'done' && now.data.is === 'doubled')) return briefWaitMs(rules);
  // Work that keeps failing with no fault will never succeed.
  if (now.work === 'stuck' && !rules.hasFaults) return Math.min(timeoutMs, timing.stuckMs);
  if (rules.test.timeoutMs) return timeoutMs;
  const hasSeenEveryTimer = now.fastForward === 'complete' && !rules.baseline.waitsInServer;
  if (rules.interruptsWork && now.mayBeSwept && now.hasPassedTime && !hasSeenEveryTimer) return timing.sweepMs;
  return now.work === 'done' ? timeoutMs : timing.unfinishedMs;
}
