import type { RunEnd } from '../../definition/definition.ts';
import type { DataSnapshot } from '../compare/snapshot.ts';
import type { InjectedFault } from './fault-injector.ts';
import type { InjectionPoint } from './injection-point.ts';
import type { JournalEntry, Step } from './journal.ts';
import type { StepProfile } from './step-profile.ts';

// What goes into a run, and what comes out.

/** How a run's end differs from what it should be. */
export interface Mismatch {
  readonly summary: string;
  readonly rows: readonly string[];
  /** Something was done twice, which no waiting will mend. */
  readonly twice: boolean;
}

export type Judge = (state: DataSnapshot, initial: DataSnapshot, end: RunEnd) => Promise<Mismatch | undefined>;

export interface RunPlan {
  /** None for a clean run. */
  readonly points: readonly InjectionPoint[];
  readonly batches: readonly (readonly number[])[];
  readonly profile: StepProfile;
  readonly judge: Judge;
  /** Gives up on a wrong end soon. Only a patient run can be reported. */
  readonly quick?: boolean;
  /** Keeps a run that has ended well going, given how long it has been still and whether the profile has more effects. */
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
