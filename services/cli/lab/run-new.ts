import { join } from 'node:path';
import { UsageError } from '../../../shared/model/errors.ts';
import { packageRoot } from '../../../shared/runtime/package-root.ts';
import { removeHints } from '../../labs/class/student-package.ts';
import { type Language, solutionFile } from '../../labs/labs.ts';
import { newFolder } from '../../labs/simulated/new-folder.ts';
import { findAnyLab, isProgramLab } from '../../labs/sql/find-lab.ts';
import { newProgram } from '../../labs/sql/new-program.ts';
import type { JsonOptions } from '../options.ts';
import { printResult } from '../output/print.ts';
import { shellWord, terminalSafe } from '../output/text.ts';

interface NewOptions extends JsonOptions {
  readonly language?: Language;
  readonly hints: boolean;
}

export async function runNew(typedId: string, directory: string, options: NewOptions): Promise<void> {
  const lab = await findAnyLab(typedId);
  const { language } = options;
  let solution = solutionFile;
  if (isProgramLab(lab)) solution = await newProgram(lab, directory, language);
  else if (language && language !== 'typescript')
    throw new UsageError(`The lab ${lab.id} is only in typescript. Labs 9 to 11 are in ${language} too.`);
  else await newFolder(lab, directory, options);
  const made = {
    id: lab.id,
    title: lab.title,
    handout: join(directory, 'README.md'),
    solution: join(directory, solution),
    manual: join(packageRoot, isProgramLab(lab) ? 'docs/sql-labs.md' : 'docs/labs.md'),
  };
  if (!options.hints) await removeHints(made.handout);
  const lines = [
    lab.title,
    `  Read   ${made.handout}`,
    `  Edit   ${made.solution}`,
    `  Check  queuebank lab grade ${shellWord(directory)}${isProgramLab(lab) ? '' : ' --watch'}`,
    `  Help   ${made.manual}`,
  ];
  printResult(options, made, () => lines.map(terminalSafe).join('\n'));
}
