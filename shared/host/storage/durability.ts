import { open, readdir, rename, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

// A file survives a power cut only once it has been flushed, and so has each folder on the way to it.

const maxRenameAttempts = 12;

/** Windows cannot flush a folder, and need not: its file system journals changes to folders. */
export const flushesFolders = process.platform !== 'win32';

/** Renames a finished file or folder, so that after a power cut it is there whole or not at all. */
export async function renameDurably(from: string, to: string): Promise<void> {
  await ((await stat(from)).isDirectory() ? flushFolder(from) : flush(from, 'r+'));
  await renameWithRetries(from, to);
  await flushWayTo(to);
}

/** Windows renames nothing that is open, and its virus scanner opens each new file for a moment. */
export async function renameWithRetries(from: string, to: string): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await rename(from, to);
    } catch (error) {
      const inUse = ['EPERM', 'EBUSY'].includes((error as NodeJS.ErrnoException).code ?? '');
      if (!inUse || attempt === maxRenameAttempts) throw error;
      await sleep(attempt * 50);
    }
  }
}

export async function flushWayTo(path: string): Promise<void> {
  for (let inner = path; flushesFolders && dirname(inner) !== inner; inner = dirname(inner)) {
    // A folder that this user may not read, or that is read-only, cannot have been changed by us, so it is skipped.
    await flush(dirname(inner), 'r').catch((error) => {
      if (!['EACCES', 'EPERM', 'EROFS', 'EINVAL'].includes(error.code)) throw error;
    });
  }
}

async function flushFolder(folder: string): Promise<void> {
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    await (entry.isDirectory() ? flushFolder(path) : flush(path, 'r+'));
  }
  if (flushesFolders) await flush(folder, 'r');
}

async function flush(path: string, flags: string): Promise<void> {
  const handle = await open(path, flags);
  await handle.sync().finally(() => handle.close());
}
