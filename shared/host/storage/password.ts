import { randomBytes, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { link, readFile, rm, writeFile } from 'node:fs/promises';

export function newPassword(): string {
  return randomBytes(24).toString('hex');
}

/** Reads the password in a file, after making one up if there is none. */
export async function keepPassword(path: string): Promise<string> {
  if (!existsSync(path)) {
    const draft = `${path}.${randomUUID()}`;
    await writeFile(draft, newPassword(), { mode: 0o600, flush: true });
    // A hard link appears whole or not at all. If another process made the file first, its password is used.
    await link(draft, path).catch(() => {});
    await rm(draft);
  }
  return (await readFile(path, 'utf8')).trim();
}

/** Saves a password to a file, so that the commands we print need not show it. Returns the file's path. */
export async function writePassword(path: string, password: string): Promise<string> {
  await writeFile(path, `${password}\n`, { mode: 0o600 });
  return path;
}

export function writePsqlPassword(path: string, password: string): Promise<string> {
  return writePassword(path, `*:*:*:*:${password}`);
}
