import { join } from 'node:path';
import { newFolder } from '../../labs/folders/new-folder.ts';
import { findLab, solutionFile } from '../../labs/labs.ts';
import type { JsonOptions } from '../options.ts';
import { printResult } from '../output/print.ts';
import { shellWord } from '../output/shell-word.ts';
import { terminalSafe } from '../output/text.ts';

export async function runNew(typedId: string, directory: string, options: JsonOptions): Promise<void> {
  const lab = findLab(typedId);
  await newFolder(lab, directory);
  const made = {
    id: lab.id,
    title: lab.title,
    handout: join(directory, 'README.md'),
    solution: join(directory, solutionFile),
  };
  const lines = [
    lab.title,
    `  Read   ${made.handout}`,
    `  Edit   ${made.solution}`,
    `  Check  queuebank lab grade ${shellWord(directory)} --watch`,
  ];
  printResult(options, made, () => lines.map(terminalSafe).join('\n'));
}
