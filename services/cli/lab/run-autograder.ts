import { writeFile } from 'node:fs/promises';
import { autograderZip } from '../../labs/instructors/autograder.ts';
import { findLab } from '../../labs/labs.ts';
import { printResult } from '../output/print.ts';
import { terminalSafe } from '../output/text.ts';
import { cannotWrite } from './cannot-write.ts';
import type { FileOptions } from './options.ts';

export async function runAutograder(typedId: string, options: FileOptions): Promise<void> {
  const { id } = findLab(typedId);
  const { out: file = `${id}-autograder.zip`, seeds = [] } = options;
  await writeFile(file, autograderZip(id, seeds)).catch(cannotWrite(file));
  printResult(options, { id, file, seeds }, () =>
    terminalSafe(`Wrote ${file}. Upload it to an assignment of 100 points.`),
  );
}
