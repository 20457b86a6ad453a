import { existsSync } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import { mkdir, open, readdir, rename, rm, rmdir, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { lockDirectory } from '../../shared/host/storage/lock.ts';
import { UsageError } from '../../shared/model/errors.ts';

// A data directory has one folder, called a home, for each way of running: `embedded`, `servers`, `external-…`. A
// marker file tells a home from a folder of the user's, which must never be written to or erased.

const marker = 'queuebank-data.txt';
const markerText = 'This folder belongs to queuebank. "queuebank reset" erases it.\n';
const largestLogBytes = 16 * 1024 * 1024;

export async function makeHome(dataDirectory: string, name: string): Promise<string> {
  const home = join(dataDirectory, name);
  try {
    await mkdir(home, { recursive: true, mode: 0o700 });
    const entries = await readdir(home);
    if (entries.length > 0 && !entries.includes(marker))
      throw new Error(`${home} holds files that are not queuebank's`);
    if (entries.length === 0) await writeFile(join(home, marker), markerText);
  } catch (error) {
    throw new UsageError(
      `Cannot keep data in ${dataDirectory}: ${(error as Error).message}. Choose another with --data.`,
    );
  }
  return home;
}

/** Erases queuebank's own folders, if `confirm` agrees. Throws a `UsageError` while a network uses the directory. */
export async function eraseData(
  dataDirectory: string,
  confirm: () => Promise<boolean>,
): Promise<'erased' | 'kept' | 'none'> {
  const homes = await findHomes(dataDirectory);
  if (homes.length === 0) return 'none';
  const unlock = await lockDirectory(dataDirectory);
  try {
    if (!(await confirm())) return 'kept';
    for (const home of homes) {
      // Delete the marker file last, so that an interrupted erasure can still recognize the folder and finish.
      const entries = (await readdir(home)).filter((name) => name !== marker);
      for (const name of entries) await rm(join(home, name), { recursive: true, force: true, maxRetries: 3 });
      await rm(home, { recursive: true });
    }
  } finally {
    await unlock();
  }
  // `rmdir` fails if the directory still holds the user's own files, which is intended.
  await rmdir(dataDirectory).catch(() => {});
  return 'erased';
}

async function findHomes(dataDirectory: string): Promise<string[]> {
  const names = await readdir(dataDirectory).catch(() => []);
  return names.map((name) => join(dataDirectory, name)).filter((home) => existsSync(join(home, marker)));
}

/** Opens a log for appending, after setting it aside if it has grown large. */
export async function openLog(path: string): Promise<FileHandle> {
  if (existsSync(path) && (await stat(path)).size > largestLogBytes) await rename(path, `${path}.old`);
  return open(path, 'a');
}
