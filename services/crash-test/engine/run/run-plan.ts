import type { RunEnd } from '../../definition/definition.ts';
import type { Mismatch } from '../compare/comparison.ts';
import type { DataSnapshot } from '../compare/snapshot.ts';
import type { InjectionPoint } from './injection-point.ts';
import type { JournalEntry } from './journal.ts';
import type { Situation } from './run-end.ts';
import type { Step, StepProfile, WorkerRequest } from './step-profile.ts';
import type { TimeRules } from './time-jumps.ts';

// What goes into a run, and what comes out.

export type Judge = (state: DataSnapshot, initial: DataSnapshot, end: RunEnd) => Promise<Mismatch | undefined>;

export interface RunPlan {
  /** None for a clean run. */
  readonly points: readonly InjectionPoint[];
  readonly batches: readonly (readonly number[])[];
  readonly profile: StepProfile;
  readonly judge: Judge;
  /** Use short time-outs, to search quickly. A failure found this way is run again with the full time-outs before it is reported. */
  readonly quick?: boolean;
  /** Whether to go on watching a run that has ended well, given how long it has made no progress. */
  readonly keepsWatching?: (noProgressMs: number, now: Situation) => boolean;
  /** Makes every sequence skip this many numbers, to show which values come from one. */
  readonly shiftsSequencesBy?: number;
  /** Without this, no time is made to pass. */
  readonly time?: TimeRules;
  /** For a clean run: lets this much time pass once it has ended, to show what time alone makes the worker do. */
  readonly jumpAtEndMs?: number;
  /** How far the workers' own clocks may be fast-forwarded. A clean run does all of that once it has ended. */
  readonly fastForwardMs?: number;
  /** Such a run is made again, once a clean run has shown which effects come from time alone. */
  readonly endsIfFastForwardHasEffects?: boolean;
  /** How long the worker has been seen to take to notice that a lease has run out. A held worker is held that long. */
  readonly recoveryMs?: number;
  readonly isDebugged?: boolean;
  /** Ends the run early, with the signal's reason as its error. */
  readonly signal?: AbortSignal;
}

export interface RunRecord {
  readonly points: readonly InjectionPoint[];
  readonly quick: boolean;
  readonly recoveryMs: number;
  readonly entries: readonly JournalEntry[];
  readonly steps: readonly Step[];
  readonly injected: readonly InjectedFault[];
  /** Every fault of the plan landed. */
  readonly reached: boolean;
  /** The data before the work. It is read only in a clean run. */
  readonly initial: DataSnapshot;
  readonly ending: DataSnapshot;
  readonly restAtMs: number;
  readonly longestNoProgressMs: number;
  /** A worker had a lasting effect after its clock had been moved. */
  readonly fastForwardHadEffects: boolean;
  /** The workers' clocks were fast-forwarded by a whole hour, so no sweep can still be waiting for its turn. */
  readonly hasFiredEveryTimer: boolean;
  readonly mismatch: Mismatch | undefined;
  /** Work that did not get done, though the data may be right. */
  readonly unfinished: string | undefined;
  /** A job that ended in failure. That is an end, and only the data says whether it is a wrong one. */
  readonly failedJob: string | undefined;
  /** That job was given up on with attempts to spare, or was allowed only one. */
  readonly failedOnPurpose: boolean;
  readonly peers: ReadonlySet<string>;
  readonly lastOutput: readonly string[];
  /** What a rival printed, if it ended before it was ready. */
  readonly failedRivalOutput: readonly string[] | undefined;
  /** The worker had no handler for SIGTERM, so that signal was only another kill. */
  readonly diedOfSigterm: boolean;
  readonly notes: readonly string[];
}

/** A fault that has been injected. */
export interface InjectedFault {
  readonly point: InjectionPoint;
  readonly at: WorkerRequest;
  /** Its place in the journal. */
  readonly entry: number;
  /** For a fault that held the worker, what happened meanwhile. */
  hold?: HoldOutcome;
}

export interface HoldOutcome {
  /** Time was made to pass while the worker was held. */
  readonly passedTime: boolean;
  /** How far the clocks of the other workers were fast-forwarded meanwhile. */
  readonly fastForwardedMs: number;
  /** Somebody took the work over only once time had passed. */
  readonly lostWorkToTime: boolean;
  /** A rival took the held worker's claim away as it started. */
  readonly wasClaimReset: boolean;
  /** The held worker's caller may have given up on it, or its lease has run out, so the work may rightly be tried again. */
  readonly hasAttemptFailed: boolean;
}
