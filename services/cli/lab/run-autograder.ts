import { writeFile } from 'node:fs/promises';
import { autograderZip } from '../../labs/class/autograder.ts';
import { findAnyLab, isProgramLab } from '../../labs/sql/find-lab.ts';
import { printResult } from '../output/print.ts';
import { terminalSafe } from '../output/text.ts';
import { cannotWrite } from './cannot-write.ts';
import type { FileOptions } from './options.ts';

export async function runAutograder(typedId: string, options: FileOptions): Promise<void> {
  const lab = await findAnyLab(typedId);
  const { id } = lab;
  const points = isProgramLab(lab) ? lab.checks.reduce((sum, check) => sum + check.points, 0) : 100;
  const { out: file = `${id}-autograder.zip`, seeds = [] } = options;
  await writeFile(file, autograderZip(lab, seeds)).catch(cannotWrite(file));
  printResult(options, { id, file, seeds }, () =>
    terminalSafe(`Wrote ${file}. Upload it to an assignment of ${points} points.`),
  );
}
