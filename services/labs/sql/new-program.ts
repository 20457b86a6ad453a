import { cp, mkdir, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { UsageError } from '../../../shared/model/errors.ts';
import { makeEmptyFolder } from '../lab-files.ts';
import { type Language, markerFile } from '../labs.ts';
import { mainFiles, starterFiles } from './program-files.ts';
import { languagesOf, type ProgramLab } from './program-lab.ts';

/** Makes a student's folder, and gives the name of the file to edit. */
export async function newProgram(lab: ProgramLab, directory: string, wanted?: Language): Promise<string> {
  const offered = languagesOf(lab);
  const language = wanted ?? (offered[0] as Language);
  if (!offered.includes(language))
    throw new UsageError(`This lab has no starter in ${language}, only in ${offered.join(', ')}.`);
  await makeEmptyFolder(directory);
  for (const file of await starterFiles(lab, language)) {
    await mkdir(dirname(join(directory, file.path)), { recursive: true });
    await writeFile(join(directory, file.path), await file.read());
  }
  await cp(join(lab.folder, 'README.md'), join(directory, 'README.md'));
  const marker = { lab: lab.id, ...(lab.isOwn && { from: relative(directory, lab.folder) }) };
  await writeFile(join(directory, markerFile), `${JSON.stringify(marker, null, 2)}\n`);
  return mainFiles[language];
}
