import { appendFileSync } from 'node:fs';
import type { Handlers } from '../../../../shared/protocol/protocol.ts';
import type { LabId } from '../../labs.ts';
import { adapters } from '../adapters/adapters.ts';
import { StudentCode } from '../adapters/student.ts';
import { installedEngine } from '../engine/installed-engine.ts';
import { liveRunner } from '../engine/runner.ts';
import { StudentEngine } from '../engine/student-engine.ts';
import { oneLine } from '../engine/student-error.ts';

export interface LiveLab {
  readonly labId: LabId;
  readonly source: string;
  /** What the student's code logs or throws is appended here, for the terminal of `up`. */
  readonly outputFile: string;
}

/** Called in each real node's process. The student's code is in the same sandbox as under the grader. */
export async function liveHandlers({ labId, source, outputFile }: LiveLab): Promise<Partial<Handlers>> {
  const say = (line: string): void => appendFileSync(outputFile, `${line}\n`);
  const runner = liveRunner(await StudentEngine.open(source, installedEngine()), (node, line) =>
    say(`${node.id}: ${oneLine(line)}`),
  );
  // A message that failed is sent again and again.
  let lastError = '';
  const student = new StudentCode(runner, ({ message }) => {
    if (message !== lastError) say(message);
    lastError = message;
  });
  return adapters[labId](student);
}
