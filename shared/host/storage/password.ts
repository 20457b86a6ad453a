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
    // A link appears whole or not at all, and fails if another process was first. Its password is then the one.
    await link(draft, path).catch(() => {});
    await rm(draft);
  }
  return (await readFile(path, 'utf8')).trim();
}

/** So that the commands we print need not show the password. Returns the path. */
export async function writePassword(path: string, password: string): Promise<string> {
  await writeFile(path, `${password}\n`, { mode: 0o600 });
  return path;
}

export function writePsqlPassword(path: string, password: string): Promise<string> {
  return writePassword(path, `*:*:*:*:${password}`);
}
