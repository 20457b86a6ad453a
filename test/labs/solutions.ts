import { readFileSync } from 'node:fs';
import { Candidate, judge } from '../../services/labs/grading/judge.ts';
import { resultsOf } from '../../services/labs/grading/results.ts';
import { labFile } from '../../services/labs/lab-files.ts';
import type { LabId } from '../../services/labs/labs.ts';
import { rubrics } from '../../services/labs/rubrics/rubrics.ts';
import { installedEngine } from '../../services/labs/sandbox/installed-engine.ts';
import { Sandbox } from '../../services/labs/sandbox/sandbox.ts';
import { StudentError } from '../../services/labs/sandbox/student-error.ts';

export function starter(labId: LabId): string {
  return readFileSync(labFile(`course/${labId}/solution.ts`), 'utf8');
}

export function solution(labId: LabId, name: 'reference' | 'alternative' = 'reference'): string {
  return readFileSync(new URL(`solutions/${labId}/${name}.ts`, import.meta.url), 'utf8');
}

/** Grades in this process, which is quicker than starting one for each file. */
export async function graded(labId: LabId, source: string, seeds: number[] = []) {
  const verdict = await judge({ labId, source, seeds }, installedEngine());
  return { ...resultsOf(verdict, 0), traces: verdict.traces };
}

/** Stops at the first lost mark, and does not explain it. */
export async function losesMarks(labId: LabId, source: string): Promise<boolean> {
  try {
    const candidate = new Candidate(labId, await Sandbox.open(source, installedEngine()));
    return rubrics[labId].criteria.some((_, index) => candidate.search(index, []).type !== 'none');
  } catch (error) {
    if (error instanceof StudentError) return true;
    throw error;
  }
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
