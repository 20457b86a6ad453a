import { existsSync } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import { mkdir, open, readdir, rename, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Refusal } from '../../../shared/model/refusal.ts';

// A data directory has one folder, a home, for each way of running: `embedded`, `servers`, `external-…`.
// A marker tells a home from a folder of the user's, which must never be written to or erased.

const marker = 'queuebank-data.txt';
const largestLogBytes = 16 * 1024 * 1024;

export async function makeHome(dataDirectory: string, name: string): Promise<string> {
  const home = join(dataDirectory, name);
  try {
    await mkdir(home, { recursive: true, mode: 0o700 });
    const entries = await readdir(home);
    if (entries.length > 0 && !entries.includes(marker))
      throw new Error(`${home} holds files that are not queuebank's`);
    await writeFile(join(home, marker), 'This folder belongs to queuebank. "queuebank reset" erases it.\n');
  } catch (error) {
    throw new Refusal(`Cannot keep data in ${dataDirectory}: ${(error as Error).message}. Choose another with --data.`);
  }
  return home;
}

export async function findHomes(dataDirectory: string): Promise<string[]> {
  const names = await readdir(dataDirectory).catch(() => []);
  return names.map((name) => join(dataDirectory, name)).filter((home) => existsSync(join(home, marker)));
}

/** Opens a log for appending, after setting it aside if it has grown large. */
export async function openLog(path: string): Promise<FileHandle> {
  if (existsSync(path) && (await stat(path)).size > largestLogBytes) await rename(path, `${path}.old`);
  return open(path, 'a');
}
