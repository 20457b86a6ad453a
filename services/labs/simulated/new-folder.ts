import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { makeEmptyFolder } from '../lab-files.ts';
import { type Lab, markerFile, solutionFile } from '../labs.ts';
import { handoutFor, primerFor, starterOf, typeFilesOf } from './lab-material.ts';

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
export async function newFolder(lab: Lab, directory: string, options = { hints: true }): Promise<void> {
  await makeEmptyFolder(directory);
  await writeFile(join(directory, 'PRIMER.md'), primerFor('terminal'));
  await writeFile(join(directory, 'README.md'), handoutFor('terminal', lab.id));
  await writeFile(join(directory, solutionFile), starterOf(lab.id, options));
  await mkdir(join(directory, 'types'));
  for (const [name, text] of Object.entries(typeFilesOf(lab))) await writeFile(join(directory, name), text);
  const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;
  await writeFile(join(directory, 'tsconfig.json'), json(editorSettings));
  await writeFile(join(directory, markerFile), json({ lab: lab.id }));
}
