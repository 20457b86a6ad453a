import type { DataTable } from '../../adapters/adapter.ts';
import type { RunEnd } from '../../definition/definition.ts';
import type { DataSnapshot } from '../compare/snapshot.ts';
import type { InjectionPoint } from './injection-point.ts';
import type { JournalEntry } from './journal.ts';
import type { Step, StepProfile, WorkerRequest } from './step-profile.ts';

// What goes into a run, and what comes out.

/** How a run's end differs from what it should be. */
export interface Mismatch {
  readonly summary: string;
  readonly rows: readonly string[];
  /** Something was done twice, which no waiting will mend. */
  readonly twice: boolean;
  /** The kind of table that the summary is about. */
  readonly kind?: DataTable['kind'] | undefined;
}

export type Judge = (state: DataSnapshot, initial: DataSnapshot, end: RunEnd) => Promise<Mismatch | undefined>;

export interface RunPlan {
  /** None for a clean run. */
  readonly points: readonly InjectionPoint[];
  readonly batches: readonly (readonly number[])[];
  readonly profile: StepProfile;
  readonly judge: Judge;
  /** Use short time-outs, to search quickly. A failure found this way is run again with the full time-outs before it is reported. */
  readonly quick?: boolean;
  /** Whether to go on watching a run that has ended well, given how long it has made no progress and whether a clean run had more effects. */
  readonly keepsWatching?: (noProgressMs: number, owesEffects: boolean) => boolean;
  /** Makes every sequence count from elsewhere, to show which values come from one. */
  readonly shiftsSequences?: boolean;
}

export interface RunRecord {
  readonly points: readonly InjectionPoint[];
  readonly quick: boolean;
  readonly entries: readonly JournalEntry[];
  readonly steps: readonly Step[];
  readonly injected: readonly InjectedFault[];
  /** Every fault of the plan landed. */
  readonly reached: boolean;
  /** Before any worker started. */
  readonly initial: DataSnapshot;
  readonly ending: DataSnapshot;
  readonly restAtMs: number;
  readonly longestNoProgressMs: number;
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
  readonly notes: readonly string[];
}

/** A fault that has been injected. */
export interface InjectedFault {
  readonly point: InjectionPoint;
  readonly at: WorkerRequest;
  /** Its place in the journal. */
  readonly entry: number;
}
