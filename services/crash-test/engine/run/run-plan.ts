import type { RunEnd } from '../../definition/definition.ts';
import type { TableContents } from '../compare/snapshot.ts';
import type { Blow } from './fault-injector.ts';
import type { Point } from './injection-point.ts';
import type { Entry, Step } from './journal.ts';
import type { Rhythm } from './step-profile.ts';

// What goes into a run, and what comes out.

/** How a run's end differs from what it should be. */
export interface Mismatch {
  readonly summary: string;
  readonly rows: readonly string[];
  /** Something was done twice, which no waiting will mend. */
  readonly twice: boolean;
}

export type Judge = (state: TableContents, initial: TableContents, end: RunEnd) => Promise<Mismatch | undefined>;

export interface RunPlan {
  /** None for a clean run. */
  readonly points: readonly Point[];
  readonly batches: readonly (readonly number[])[];
  readonly rhythm: Rhythm;
  readonly judge: Judge;
  /** Gives up on a wrong end soon. Only a patient run can be reported. */
  readonly hasty?: boolean;
  /** Keeps a run that has ended well going, given how long it has been still and whether the rhythm has more effects. */
  readonly lingers?: (stillMs: number, owesEffects: boolean) => boolean;
  /** Makes every sequence count from elsewhere, to show which values come from one. */
  readonly shiftsSequences?: boolean;
}

export interface Recording {
  readonly points: readonly Point[];
  readonly hasty: boolean;
  readonly entries: readonly Entry[];
  readonly steps: readonly Step[];
  readonly blows: readonly Blow[];
  /** Every fault of the plan landed. */
  readonly reached: boolean;
  /** Before any worker started. */
  readonly initial: TableContents;
  readonly ending: TableContents;
  readonly restAtMs: number;
  readonly longestStillMs: number;
  readonly mismatch: Mismatch | undefined;
  /** Work that did not get done, though the data may be right. */
  readonly unfinished: string | undefined;
  /** A job that ended in failure. That is an end, and only the data says whether it is a wrong one. */
  readonly failedJob: string | undefined;
  /** That job was given up on with attempts to spare, or was allowed only one. */
  readonly failedOnPurpose: boolean;
  readonly peers: ReadonlySet<string>;
  readonly lastWords: readonly string[];
  /** What a rival printed, if it ended before it was ready. */
  readonly stillborn: readonly string[] | undefined;
  readonly notes: readonly string[];
}
