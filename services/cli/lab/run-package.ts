import { writeFile } from 'node:fs/promises';
import { studentPackage } from '../../labs/class/student-package.ts';
import { printResult } from '../output/print.ts';
import { shellWord, terminalSafe } from '../output/text.ts';
import { cannotWrite } from './cannot-write.ts';
import type { FileOptions } from './options.ts';

export async function runPackage(options: FileOptions & { readonly hints: boolean }): Promise<void> {
  const { hints } = options;
  const { name, bytes } = await studentPackage(hints);
  const { out: file = name } = options;
  await writeFile(file, bytes).catch(cannotWrite(file));
  printResult(options, { file, hints }, () =>
    terminalSafe(
      `Wrote ${file}, ${hints ? 'with' : 'without'} hints. Students run: npm install --global ${shellWord(file)}`,
    ),
  );
}
