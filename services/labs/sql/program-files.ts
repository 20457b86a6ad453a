import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { UsageError } from '../../../shared/model/errors.ts';
import { nameOf, ofThisLab, originalName, readMarker, theOnly } from '../class/find-solution.ts';
import { filesInFolder, type HandedFile, readUpTo } from '../class/handed-in.ts';
import { labFile } from '../lab-files.ts';
import { type Language, languages, markerFile } from '../labs.ts';
import type { OwnCommands, ProgramLab } from './program-lab.ts';

export const mainFiles: Readonly<Record<Language, string>> = {
  typescript: 'main.ts',
  python: 'main.py',
  java: 'Main.java',
};

export const schemaFile = 'schema.sql';

const mostBytes = 32 * 2 ** 20;
/** A report or a recording may be handed in too, and is no part of the program. */
const isDocument = /\.(pdf|docx?|pptx?|odt|png|jpe?g|gif|mp4|mov)$/i;

export interface StudentProgram {
  readonly language: Language | OwnCommands;
  readonly files: ReadonlyMap<string, Uint8Array>;
  /** The main file and the schema, by the names under which they were handed in. */
  readonly handedAs: readonly string[];
}

/** In order: a later file takes the place of an earlier one. */
export async function starterFiles(lab: ProgramLab, language?: Language): Promise<HandedFile[]> {
  const folders = [
    language && !lab.isOwn && labFile(`sql/plumbing/${language}`),
    join(lab.folder, 'starters/all'),
    language && join(lab.folder, 'starters', language),
  ];
  const listed = await Promise.all(
    folders.map((folder) => (folder && existsSync(folder) ? filesInFolder(folder) : [])),
  );
  return listed.flat();
}

/**
 * The program among a student's files. What was not handed in, such as the plumbing, comes from the starter. In a folder
 * that is `beingEdited`, other versions may lie about, and the files with the starter's own names are the ones meant.
 */
export async function findProgram(
  lab: ProgramLab,
  all: readonly HandedFile[],
  { beingEdited = false } = {},
): Promise<StudentProgram> {
  const handed = await ofThisLab(lab.id, all);
  const commands = new Map<string, OwnCommands>();
  for (const file of handed.filter(({ path }) => originalName(path) === markerFile)) {
    const { run, build } = await readMarker(file);
    if (typeof run === 'string') commands.set(file.path, { run, build: typeof build === 'string' ? build : undefined });
  }
  const names = Object.values(mainFiles);
  const languageOf = (path: string): Language | undefined =>
    languages.find((one) => posix.extname(mainFiles[one]) === posix.extname(originalName(path)).replace('.js', '.ts'));
  const choose = (among: readonly HandedFile[], exactNames: readonly string[]): Promise<HandedFile> => {
    const exact = among.filter(({ path }) => beingEdited && exactNames.includes(path));
    return theOnly(exact.length > 0 ? exact : among, `${names.slice(0, -1).join(', ')} or ${names.at(-1)}`, all);
  };
  const versionsOf = (pattern: RegExp): HandedFile[] =>
    handed.filter(({ path }) => pattern.test(originalName(path)) && !/test/.test(originalName(path)));
  const [markers, sources] = [handed.filter(({ path }) => commands.has(path)), versionsOf(/^main.*\.(ts|py|java)$/)];
  // Beside a source, a JavaScript file is what a compiler made of it.
  const mains = [markers, sources, versionsOf(/^main.*\.js$/)].find((some) => some.length > 0) ?? [];
  const main = await choose(mains, [markerFile, ...names]);
  const language = commands.has(main.path) ? undefined : (languageOf(main.path) as Language);
  const starter = await starterFiles(lab, language);

  const root = main.path.slice(0, main.path.lastIndexOf('/') + 1);
  const own = new Map(
    handed
      .filter(({ path }) => path.startsWith(root) && !isDocument.test(path) && path !== main.path)
      .map((file) => [file.path.slice(root.length), file]),
  );
  const chosen = new Map(starter.map((file) => [file.path, file]));
  for (const [path, file] of own) {
    // An upload may have been renamed, as to `Schema (1).sql`. Beside the original, it is a stray copy.
    const known = path.includes('/')
      ? undefined
      : starter.find((one) => one.path.toLowerCase() === originalName(path))?.path;
    if (!known || known === path || !own.has(known)) chosen.set(known ?? path, file);
  }
  chosen.set(language ? mainFiles[language] : markerFile, main);
  const schemas = versionsOf(/^schema.*\.sql$/).filter(({ path }) => posix.dirname(path) === posix.dirname(main.path));
  const schema = schemas.length > 0 ? await choose(schemas, [schemaFile]) : undefined;
  if (schema) chosen.set(schemaFile, schema);

  if ([...chosen.values()].reduce((sum, { bytes }) => sum + bytes, 0) > mostBytes)
    throw new UsageError(`The program's files are over ${mostBytes / 2 ** 20} MiB in all.`);
  const files = new Map<string, Uint8Array>();
  for (const [path, file] of chosen) files.set(path, await readUpTo(file, mostBytes));
  const handedAs = [main, ...(schema ? [schema] : [])].map(nameOf);
  return { language: language ?? (commands.get(main.path) as OwnCommands), files, handedAs };
}
