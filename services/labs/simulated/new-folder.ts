import { cp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { labFile, makeEmptyFolder } from '../lab-files.ts';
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
