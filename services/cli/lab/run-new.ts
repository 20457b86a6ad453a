import { join } from 'node:path';
import { packageRoot } from '../../../shared/runtime/package-root.ts';
import { newFolder } from '../../labs/folders/new-folder.ts';
import { removeHints } from '../../labs/instructors/student-package.ts';
import { findLab, solutionFile } from '../../labs/labs.ts';
import type { JsonOptions } from '../options.ts';
import { printResult } from '../output/print.ts';
import { shellWord } from '../output/shell-word.ts';
import { terminalSafe } from '../output/text.ts';

interface NewOptions extends JsonOptions {
  readonly hints: boolean;
}

export async function runNew(typedId: string, directory: string, options: NewOptions): Promise<void> {
  const lab = findLab(typedId);
  await newFolder(lab, directory);
  const made = {
    id: lab.id,
    title: lab.title,
    handout: join(directory, 'README.md'),
    solution: join(directory, solutionFile),
    manual: join(packageRoot, 'docs/labs.md'),
  };
  if (!options.hints) await removeHints(made.handout);
  const lines = [
    lab.title,
    `  Read   ${made.handout}`,
    `  Edit   ${made.solution}`,
    `  Check  queuebank lab grade ${shellWord(directory)} --watch`,
    `  Help   ${made.manual}`,
  ];
  printResult(options, made, () => lines.map(terminalSafe).join('\n'));
}
