import { watchFile } from 'node:fs';
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Results, TestResult } from '../../labs/results.ts';
import { failUnless, reportFailure } from '../exit-status.ts';
import { printNote, printResult } from '../output/print.ts';
import { cannotWrite } from './cannot-write.ts';
import type { GradeOptions } from './options.ts';
import { describeFailure, describeGrade, describeSummary } from './report.ts';

// What `lab grade` does around a grading, for every kind of lab.

export interface Grading {
  readonly title: string;
  /** What `--watch` names, and the files whose saving starts a new grading. */
  readonly watched: { readonly name: string; readonly paths: readonly string[] };
  /** Grades once. It may pass each check's result to `onResult` as soon as that is known. */
  grade(onResult: (index: number, test: TestResult) => void): Promise<Graded>;
}

export interface Graded {
  readonly results: Results;
  /** The contents of the files that show the failures, by their names in `directory`. */
  traceFiles(directory: string): Iterable<readonly [name: string, text: string]>;
}

/** Editors replace a file when they save it, and the shared folders of virtual machines send no events, so this polls. */
const pollMs = 200;

/** Grades now and, under `--watch`, after each save. Two gradings never go on at once. */
export async function presentGrade(grading: Grading, options: GradeOptions): Promise<void> {
  if (!options.watch) return gradeOnce(grading, options);
  let running = Promise.resolve();
  let isQueued = false;
  const enqueue = (): void => {
    if (isQueued) return;
    isQueued = true;
    running = running.then(async () => {
      isQueued = false;
      if (!options.json) console.clear();
      await gradeOnce(grading, options).catch(reportFailure);
      printNote(`Watching ${grading.watched.name}. Press Ctrl+C to stop.`);
    });
  };
  for (const path of grading.watched.paths) watchFile(path, { interval: pollMs }, enqueue);
  enqueue();
}

async function gradeOnce({ title, grade }: Grading, options: GradeOptions): Promise<void> {
  let shown: number | undefined;
  // The first failure is shown at once, while the other checks are still running. Under --watch it is the only one.
  const showFirstFailure = (index: number, test: TestResult): void => {
    if (options.json || shown !== undefined || test.status !== 'failed') return;
    shown = index;
    printResult(options, test, () => `${describeFailure(index, test)}\n`);
  };
  const graded = await grade(showFirstFailure);
  const { results } = graded;
  printResult(options, results, () => (options.watch ? describeSummary : describeGrade)(title, results, shown));
  if (options.traces) await writeTraces(options.traces, graded).catch(cannotWrite(options.traces));
  failUnless(results.tests.every(({ status }) => status !== 'failed'));
}

async function writeTraces(directory: string, { traceFiles }: Graded): Promise<void> {
  await mkdir(directory, { recursive: true });
  // The traces of an earlier grading would tell of failures that are gone.
  for (const name of await readdir(directory))
    if (/^check-\d+\.(html|json)$/.test(name)) await rm(join(directory, name));
  for (const [name, text] of traceFiles(directory)) {
    await writeFile(join(directory, name), text);
    printNote(`Wrote ${join(directory, name)}`);
  }
}
