import { cp, mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UsageError } from '../../../shared/model/errors.ts';
import { labFile } from '../lab-files.ts';
import { type Lab, markerFile, solutionFile } from '../labs.ts';

/** Needs nothing installed: the types are in the folder. */
const editorSettings = {
  compilerOptions: {
    target: 'es2022',
    lib: ['es2022'],
    module: 'esnext',
    moduleResolution: 'bundler',
    types: [],
    strict: true,
    noEmit: true,
  },
  include: [solutionFile, 'types'],
};

/** Nothing is written into a folder that holds anything, which may be somebody's work. */
export async function makeEmptyFolder(directory: string): Promise<void> {
  await mkdir(directory, { recursive: true }).catch(({ code }: NodeJS.ErrnoException) => {
    const cause = code === 'EEXIST' || code === 'ENOTDIR' ? 'a file is in the way' : code;
    throw new UsageError(`Cannot make the folder ${directory}: ${cause}.`);
  });
  if ((await readdir(directory)).some((name) => !name.startsWith('.'))) {
    throw new UsageError(`${directory} is not empty. Name a new folder, so that no work is overwritten.`);
  }
}

/** Makes a student's folder. */
export async function newFolder(lab: Lab, directory: string): Promise<void> {
  await makeEmptyFolder(directory);
  for (const name of ['README.md', solutionFile])
    await cp(labFile(`simulated/course/${lab.id}/${name}`), join(directory, name));
  for (const name of ['common', ...lab.types]) {
    await cp(labFile(`simulated/types/${name}.d.ts`), join(directory, 'types', `${name}.d.ts`));
  }
  const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;
  await writeFile(join(directory, 'tsconfig.json'), json(editorSettings));
  await writeFile(join(directory, markerFile), json({ lab: lab.id }));
}
