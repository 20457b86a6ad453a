import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { forkProgram } from '../processes/child.ts';
import { loopback } from '../processes/free-port.ts';
import { PrivateServer } from '../servers/private-server.ts';
import { newPassword } from '../storage/password.ts';
import type { EmbeddedDatabase } from './template.ts';
import { createDatabases, engineFlags, forgetTemplates } from './template.ts';

export const logName = 'pglite.log';

/** Starts one process that serves these PGlite databases in `directory`, and makes those that are missing. */
export async function startEmbedded(directory: string, databases: readonly EmbeddedDatabase[]): Promise<PrivateServer> {
  await mkdir(directory, { recursive: true });
  const missing = databases.filter(({ name }) => !existsSync(join(directory, name)));
  for (let firstTry = true; ; firstTry = false) {
    try {
      await createDatabases(directory, missing);
      return await serve(directory, databases);
    } catch (error) {
      // The new databases hold no data yet, and may be copies of a damaged template, so they are erased before the
      // second try.
      await Promise.all(missing.map(({ name }) => erase(join(directory, name))));
      const lacking = (error as NodeJS.ErrnoException).code === 'ENOENT';
      if (!firstTry || !(lacking || missing.some(({ name }) => name === unopenedIn(error)))) throw error;
      await forgetTemplates(directory);
    }
  }
}

export interface EmbeddedSettings {
  readonly directory: string;
  readonly databases: readonly EmbeddedDatabase[];
  readonly port: number;
  readonly password: string;
}

const unopenedLabel = 'cannot open the database';

/** The embedded server can report why it failed only through its log. This makes the line that `unopenedIn` parses. */
export function unopenedLine(name: string, cause: string): string {
  return `${unopenedLabel} ${name}: ${cause}`;
}

/** The name of the database that kept the embedded server from starting, if one did. */
export function unopenedIn(error: unknown): string | undefined {
  return (error as Error).message.split(`${unopenedLabel} `)[1]?.split(':')[0];
}

export function erase(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 3 });
}

function serve(directory: string, databases: readonly EmbeddedDatabase[]): Promise<PrivateServer> {
  const password = newPassword();
  return PrivateServer.startOnFreePort((port) => ({
    name: 'PGlite',
    url: `postgres://queuebank:${password}@${loopback}:${port}`,
    logFile: join(directory, logName),
    spawn() {
      const settings: EmbeddedSettings = { directory, databases, port, password };
      const child = forkProgram('shared/host/pglite/main.js', 'pipe', engineFlags);
      child.stdin?.on('error', () => {}).end(JSON.stringify(settings));
      return child;
    },
    readyLine: /ready to accept connections/,
    stopSignal: 'SIGTERM',
    abortSignal: 'SIGKILL',
  }));
}
