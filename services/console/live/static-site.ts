import { existsSync } from 'node:fs';
import { copyFile, mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { UsageError } from '../../../shared/model/errors.ts';
import { notBuilt, pageFolder, pagePolicy } from './built-page.ts';

/**
 * Put in index.html. It tells the page that there is no server, and the next export that it may overwrite the folder.
 */
const mark = '<html data-static';
/** A list of the exported files. The next export deletes only files on it, and the page reads it to find its labs. */
const manifest = 'assets/files.json';

export interface Site {
  readonly directory: string;
  readonly files: readonly string[];
}

/** Exports the built page as a static site. It replaces an earlier export, but refuses a folder with other files. */
export async function writeSite(path: string, isWanted = (_asset: string) => true): Promise<Site> {
  if (!existsSync(join(pageFolder, 'index.html'))) throw new UsageError(notBuilt);
  const directory = resolve(path);
  const assets = (await readdir(join(pageFolder, 'assets'))).filter(isWanted);
  const copied = ['licenses.txt', ...assets.map((name) => `assets/${name}`)];
  const index = (await readFile(join(pageFolder, 'index.html'), 'utf8'))
    .replace('<html', mark)
    .replace(/<meta charset.*?>/, `$&\n    <meta http-equiv="Content-Security-Policy" content="${pagePolicy}" />`);
  try {
    await mkdir(directory, { recursive: true });
    const earlier = await earlierAssets(directory);
    await mkdir(join(directory, 'assets'), { recursive: true });
    for (const file of copied) await copyFile(join(pageFolder, file), join(directory, file));
    await writeFile(join(directory, 'index.html'), index);
    for (const name of earlier) if (!assets.includes(name)) await rm(join(directory, 'assets', name));
    await writeFile(join(directory, manifest), JSON.stringify(assets));
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (!code) throw error;
    throw new UsageError(`${path} cannot be written: ${code === 'EEXIST' ? 'it is a file, not a folder.' : message}`);
  }
  return { directory, files: ['index.html', manifest, ...copied] };
}

async function earlierAssets(directory: string): Promise<string[]> {
  // Ignore hidden files, so that a fresh checkout with only a `.git` counts as empty.
  const visible = (await readdir(directory)).filter((name) => !name.startsWith('.'));
  if (visible.length === 0) return [];
  const read = (file: string): Promise<string> => readFile(join(directory, file), 'utf8').catch(() => '');
  if (!(await read('index.html')).includes(mark)) {
    throw new UsageError(`${directory} holds other files, such as ${visible[0]}. Choose a new or empty folder.`);
  }
  const listed = await read(manifest);
  return (await readdir(join(directory, 'assets')).catch(() => [])).filter((name) => listed.includes(`"${name}"`));
}
