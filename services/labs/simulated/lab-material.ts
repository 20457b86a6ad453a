import { existsSync, readFileSync } from 'node:fs';
import { labFile } from '../lab-files.ts';
import { type Lab, type LabId, solutionFile } from '../labs.ts';

// What a student is given for labs 1 to 8, by `queuebank lab new` or by the page.

export type Place = 'terminal' | 'browser';

const read = (path: string): string => readFileSync(labFile(`simulated/${path}`), 'utf8');

/** The lines from `<!-- terminal -->` or `<!-- browser -->` to `<!-- end -->` apply only in that place. */
function readFor(place: Place, path: string): string {
  const passage = /^<!-- (terminal|browser) -->\r?\n(.*?)^<!-- end -->\r?\n/gms;
  return read(path)
    .replace(passage, (_whole, only: string, text: string) => (only === place ? text : ''))
    .replace(/(\r?\n){3,}/g, '$1$1');
}

export const primerFor = (place: Place): string => readFor(place, 'course/PRIMER.md');

export const handoutFor = (place: Place, id: LabId): string => readFor(place, `course/${id}/README.md`);

/** A starter that answers an earlier lab counts as a hint. Such a lab has a second starter, which answers nothing. */
export function starterOf(id: LabId, { hints }: { readonly hints: boolean }): string {
  const plain = `course/${id}/without-hints/${solutionFile}`;
  return read(!hints && existsSync(labFile(`simulated/${plain}`)) ? plain : `course/${id}/${solutionFile}`);
}

/** The text of each file, by its path in a student's folder. */
export const typeFilesOf = ({ types }: Lab): Record<string, string> =>
  Object.fromEntries(['common', ...types].map((name) => [`types/${name}.d.ts`, read(`types/${name}.d.ts`)]));
