import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { CrashTestOptions } from '../../crash-test/crash-test.ts';
import type { CheckedCrashTest, CrashFault } from '../../crash-test/definition/definition.ts';
import { labFile } from '../lab-files.ts';
import { type Language, languages } from '../labs.ts';

/** How a program in any other language is made and started, from its `lab.json`. */
export interface OwnCommands {
  readonly run: string;
  readonly build?: string | undefined;
}

/** A lab whose solution is an ordinary program, graded by crash tests: one of ours, or an instructor's. */
export interface ProgramLab {
  readonly id: string;
  readonly title: string;
  /** Holds `README.md`, and `starters/` with a folder for each language and one for `all`. */
  readonly folder: string;
  readonly isOwn: boolean;
  /** The first has no faults, and none counts until it passes. */
  readonly checks: readonly LabCheck[];
  /** By name. Seeds choose the names, keys and amounts in them. */
  tests(seeds: readonly number[]): Readonly<Record<string, LabTest>>;
}

export interface LabCheck {
  readonly name: string;
  readonly points: number;
  /** The faults that it must survive in each of its tests. */
  readonly faults: Readonly<Record<string, readonly CrashFault[]>>;
  /** The same for tests that need the earlier checks' rules too. They run only if all of those have passed. */
  readonly combined?: LabCheck['faults'];
}

/** In its commands, `./start` is the student's program. */
export interface LabTest extends CheckedCrashTest {
  /** Leaves out moments that could show nothing new. */
  readonly where?: CrashTestOptions['where'];
  /** In a run that holds a worker up, the groups in which requests are handed out. A rival gets one whole group. */
  readonly racedBatches?: readonly (readonly number[])[];
  /** The program does nothing after it has answered, so data that is wrong by then will stay wrong. */
  readonly isOverOnceAnswered?: boolean;
}

export const ownLabFile = 'lab.yaml';

export const courseFolder = (id: string): string => labFile(`sql/course/${id}`);

export function languagesOf({ folder }: Pick<ProgramLab, 'folder'>): Language[] {
  return languages.filter((language) => existsSync(join(folder, 'starters', language)));
}
