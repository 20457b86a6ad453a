import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync } from 'node:fs';
import { lchown, mkdir, readdir, rename, rm, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { UsageError } from '../../../shared/model/errors.ts';
import { apartFromTerminal } from '../processes/child.ts';
import { freePort, loopback } from '../processes/free-port.ts';
import { startReaper } from '../processes/reaper.ts';
import { flushWayTo } from '../storage/durability.ts';
import { keepPassword } from '../storage/password.ts';
import { findPostgres, notInstalled } from './binaries.ts';
import { PrivateServer } from './private-server.ts';
import { clearStaleLock } from './stale-lock.ts';

export type PostgresSettings = Readonly<Record<string, string | number>>;

const user = 'queuebank';

/** `fsync` and `synchronous_commit` keep their defaults: what is committed is on disk. */
const defaultSettings: PostgresSettings = {
  listen_addresses: loopback,
  unix_socket_directories: '',
  max_connections: 400,
  shared_buffers: '512MB',
  max_wal_size: '4GB',
  jit: 'off',
  // Readiness is read from the log.
  lc_messages: 'C',
};

/** Starts a PostgreSQL of the machine's own binaries on the data in `directory`, which it makes if missing. */
export async function startPostgres(options: {
  directory: string;
  settings?: PostgresSettings;
}): Promise<PrivateServer> {
  const binaries = findPostgres();
  if (!binaries) throw notInstalled('PostgreSQL');
  const directory = resolve(options.directory);
  await mkdir(directory, { recursive: true, mode: 0o700 });
  const password = await keepPassword(join(directory, 'password'));
  const run = await prepareToRun(binaries, directory);
  if (!existsSync(join(directory, 'cluster'))) await createCluster(run, directory, options.settings?.fsync !== 'off');
  const urlAt = (port: number | string): string => `postgres://${user}:${password}@${loopback}:${port}/postgres`;
  await clearStaleLock(join(directory, 'cluster'), urlAt);

  const port = options.settings?.port ?? (await freePort());
  const settings = Object.entries({ ...defaultSettings, ...options.settings, port });
  const flags = settings.flatMap(([name, value]) => ['-c', `${name}=${value}`]);
  const server = new PrivateServer({
    name: 'PostgreSQL',
    url: urlAt(port),
    logFile: join(directory, 'postgres.log'),
    spawn: () => run('postgres', (home) => ['-D', join(home, 'cluster'), ...flags]),
    readyLine: /ready to accept connections/,
    busyLine: /lock file .* already exists|shared memory block .* is still in use|Address already in use/,
    stopSignal: 'SIGINT',
    abortSignal: 'SIGQUIT',
  });
  await server.start();
  return server;
}

/** Runs one of PostgreSQL's programs. `home` is the path by which that program reaches the directory. */
type Run = (program: string, makeArguments: (home: string) => string[]) => ChildProcess;

async function prepareToRun(binaries: string, directory: string): Promise<Run> {
  // PostgreSQL refuses to run as root.
  const owner = process.getuid?.() === 0 ? await findOwner(directory) : undefined;
  // That user may be barred from the folders above, such as /root. An open descriptor leads past them.
  const home = owner && process.platform === 'linux' ? '/proc/self/fd/3' : directory;

  return (program, makeArguments) => {
    const descriptor = openSync(directory, 'r');
    try {
      return spawn(join(binaries, program), makeArguments(home), {
        ...apartFromTerminal,
        ...owner,
        cwd: '/',
        env: { PATH: process.env.PATH, LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH, LC_ALL: 'C' },
        stdio: ['ignore', 'pipe', 'pipe', descriptor],
      });
    } finally {
      closeSync(descriptor);
    }
  };
}

/** What root has made or copied is handed to `nobody`. Another user's data stays that user's. */
async function findOwner(directory: string): Promise<{ uid: number; gid: number }> {
  const { uid, gid } = await stat(directory);
  if (uid !== 0) return { uid, gid };
  const idOf = (flag: string): number => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  const nobody = { uid: idOf('-u'), gid: idOf('-g') };
  for (const path of [...(await readdir(directory, { recursive: true })), '.']) {
    await lchown(join(directory, path), nobody.uid, nobody.gid);
  }
  return nobody;
}

/** Works under another name, so that an interrupted run is never taken for a cluster. */
async function createCluster(run: Run, directory: string, durable: boolean): Promise<void> {
  await rm(join(directory, 'unfinished'), { recursive: true, force: true });
  const reap = await startReaper();
  const initdb = run('initdb', (home) => [
    `--pgdata=${join(home, 'unfinished')}`,
    `--pwfile=${join(home, 'password')}`,
    `--username=${user}`,
    '--auth=scram-sha-256',
    '--encoding=UTF8',
    '--locale=C',
    ...(durable ? [] : ['--no-sync']),
  ]);
  // It then removes what it has made, and ends its own children.
  reap(initdb, 'SIGTERM');
  initdb.stdout?.resume();
  const [errors, [status]] = await Promise.all([text(initdb.stderr as Readable), once(initdb, 'close')]);
  if (status !== 0) throw new UsageError(`PostgreSQL could not set up ${directory}: ${errors.split('\n')[0]}`);
  await rename(join(directory, 'unfinished'), join(directory, 'cluster'));
  await flushWayTo(join(directory, 'cluster'));
}
