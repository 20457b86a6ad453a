import { existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { noSuch } from '../../../shared/api/suggest.ts';
import { UsageError } from '../../../shared/model/errors.ts';
import { markerIn } from '../class/find-solution.ts';
import { type Lab, labs, programLabs } from '../labs.ts';
import { courseFolder, ownLabFile, type ProgramLab } from './program-lab.ts';

// Loaded when needed, so that labs 1 to 8 start without the crash tester.
const checksOf = {
  wallet: () => import('./course/wallet/checks.ts'),
  bank: () => import('./course/bank/checks.ts'),
  clearing: () => import('./course/clearing/checks.ts'),
};

/** Any lab by its id or its number, or an instructor's own by the path of its folder. */
export async function findAnyLab(typed: string): Promise<Lab | ProgramLab> {
  const all = [...labs, ...programLabs];
  const lab = all.find(({ id }, index) => id === typed || String(index + 1) === typed);
  if (lab && 'types' in lab) return lab;
  if (lab) return { ...lab, ...(await checksOf[lab.id]()), folder: courseFolder(lab.id), isOwn: false };
  if (/[/\\]/.test(typed) || existsSync(join(typed, ownLabFile)))
    return (await import('./own-lab.ts')).readOwnLab(typed);
  throw new UsageError(
    noSuch(
      'lab',
      typed,
      all.map(({ id }) => id),
    ),
  );
}

/** The lab of a student's folder, or of a file in it, if its solution is a program. `typed` overrides `lab.json`. */
export async function programLabAt(path: string, typed?: string): Promise<ProgramLab | undefined> {
  const folder = statSync(path, { throwIfNoEntry: false })?.isFile() ? dirname(path) : path;
  const { lab: id, from } = await markerIn(folder);
  if (!typed && typeof from === 'string' && !existsSync(resolve(folder, from)))
    throw new UsageError(
      `The lab's own folder is no longer at ${resolve(folder, from)}. Say where it is with --lab FOLDER.`,
    );
  const reference = typed ?? (typeof from === 'string' ? resolve(folder, from) : id);
  const lab = typeof reference === 'string' ? await findAnyLab(reference) : undefined;
  return lab && isProgramLab(lab) ? lab : undefined;
}

export const isProgramLab = (lab: Lab | ProgramLab): lab is ProgramLab => 'checks' in lab;

/** What `findAnyLab` takes to find it again. */
export const referenceTo = ({ id, folder, isOwn }: ProgramLab): string => (isOwn ? folder : id);
