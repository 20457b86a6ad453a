import { readFileSync } from 'node:fs';
import { labFile } from '../../services/labs/lab-files.ts';
import type { LabId } from '../../services/labs/labs.ts';
import { resultsOf } from '../../services/labs/results.ts';
import { rubrics } from '../../services/labs/simulated/course/rubrics.ts';
import { installedEngine } from '../../services/labs/simulated/engine/installed-engine.ts';
import { StudentEngine } from '../../services/labs/simulated/engine/student-engine.ts';
import { StudentError } from '../../services/labs/simulated/engine/student-error.ts';
import { Candidate, judge } from '../../services/labs/simulated/grader/judge.ts';

export function starter(labId: LabId): string {
  return readFileSync(labFile(`simulated/course/${labId}/solution.ts`), 'utf8');
}

export function solution(labId: LabId, name = 'reference'): string {
  return readFileSync(new URL(`solutions/${labId}/${name}.ts`, import.meta.url), 'utf8');
}

/** Grades in this process, which is quicker than starting one for each file. */
export async function graded(labId: LabId, source: string, seeds: number[] = []) {
  const verdict = await judge({ labId, source, seeds }, installedEngine());
  return { ...resultsOf(verdict, 0), traces: verdict.traces };
}

/** What the first failed check found, with no work spent on the later checks or on shrinking. Undefined for full marks. */
export async function firstLostMark(labId: LabId, source: string): Promise<string | undefined> {
  try {
    const candidate = new Candidate(labId, await StudentEngine.open(source, installedEngine()));
    for (const index of rubrics[labId].criteria.keys()) {
      const finding = candidate.search(index, []);
      if (finding.type !== 'none')
        return finding.type === 'failure' ? finding.failure.violation.message : finding.complaint;
    }
  } catch (error) {
    if (error instanceof StudentError) return error.message;
    throw error;
  }
}

/** The first check that fails, told in full, with no work spent on the later ones. */
export async function firstFailedCheck(labId: LabId, source: string) {
  const candidate = new Candidate(labId, await StudentEngine.open(source, installedEngine()));
  for (const index of rubrics[labId].criteria.keys()) {
    const checked = candidate.check(index, [], []);
    if (checked.test.status === 'failed') return checked;
  }
}

/** Whether a line of `source` is in an exported function whose text is not that of `original`. */
export function isInChangedFunction(source: string, line: number, original: string): boolean {
  const lines = source.split('\n');
  const start = lines.findLastIndex((text, at) => at < line && text.startsWith('export function'));
  const end = lines.findIndex((text, at) => at >= start && /^(export function.*)?}$/.test(text));
  return !original.includes(lines.slice(start, end + 1).join('\n'));
}

/** Pairs of old and new text. An edit that no longer applies is an error, so none can go stale unseen. */
export function edited(source: string, ...pairs: string[]): string {
  let result = source;
  for (let index = 0; index < pairs.length; index += 2) {
    const [before = '', after = ''] = pairs.slice(index);
    if (!result.includes(before)) throw new Error(`The solution does not contain: ${before}`);
    result = result.replace(before, () => after);
  }
  return result;
}
