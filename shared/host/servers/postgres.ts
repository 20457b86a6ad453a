import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync } from 'node:fs';
import { lchown, mkdir, readdir, readFile, rename, rm, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { UsageError } from '../../model/errors.ts';
import { apartFromTerminal } from '../processes/child.ts';
import { loopback } from '../processes/free-port.ts';
import { startReaper } from '../processes/reaper.ts';
import { mendClusterFolder } from '../storage/cluster-folder.ts';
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
  // Keep the log in English, because the server counts as ready when a certain line appears in it.
  lc_messages: 'C',
};

/** Starts a PostgreSQL of the machine's own binaries on the data in `directory`, which it makes if missing. */
export async function startPostgres(options: {
  directory: string;
  settings?: PostgresSettings;
  /** Set if the data will be erased at the end, so that `initdb` need not wait for the disk. */
  throwAway?: boolean | undefined;
  /** How a new cluster asks for its password. */
  auth?: 'scram-sha-256' | 'password';
}): Promise<PrivateServer> {
  const directory = resolve(options.directory);
  const [cluster, passwordFile] = [join(directory, 'cluster'), join(directory, 'password')];
  const isNew = !existsSync(cluster);
  const binaries = isNew ? findPostgres() : await binariesFor(cluster);
  if (!binaries) throw notInstalled('PostgreSQL');
  await mkdir(directory, { recursive: true, mode: 0o700 });
  const isPasswordLost = !isNew && !(await readFile(passwordFile, 'utf8').catch(() => ''));
  if (isPasswordLost) await rm(passwordFile, { force: true });
  const password = await keepPassword(passwordFile);
  const run = await prepareToRun(binaries, directory);
  if (isNew) await createCluster(run, directory, !options.throwAway, options.auth);
  const urlAt = (port: number | string): string => `postgres://${user}:${password}@${loopback}:${port}/postgres`;
  await clearStaleLock(cluster, urlAt);
  if (isPasswordLost) await setPassword(run, password, passwordFile);

  const flagsAt = (port: number): string[] =>
    Object.entries({ port, ...defaultSettings, ...options.settings }).flatMap(([name, value]) => [
      '-c',
      `${name}=${value}`,
    ]);
  return PrivateServer.startOnFreePort((port) => ({
    name: 'PostgreSQL',
    url: urlAt(options.settings?.port ?? port),
    logFile: join(directory, 'postgres.log'),
    spawn: () => run('postgres', (home) => ['-D', join(home, 'cluster'), ...flagsAt(port)]),
    readyLine: /ready to accept connections/,
    busyLine: /lock file .* already exists|shared memory block .* is still in use/,
    stopSignal: 'SIGINT',
    abortSignal: 'SIGQUIT',
  }));
}

/** Finds the PostgreSQL version that wrote this data, because no other major version can open it. */
async function binariesFor(cluster: string): Promise<string | undefined> {
  await mendClusterFolder(cluster).catch((error) => {
    throw new UsageError(`Cannot open ${cluster}: ${error.message}. Put back a copy of the data directory.`);
  });
  const major = (await readFile(join(cluster, 'PG_VERSION'), 'utf8')).trim();
  const binaries = findPostgres(major);
  if (binaries || !findPostgres()) return binaries;
  throw new UsageError(
    `The data in ${cluster} needs PostgreSQL ${major}. Install that, or erase the data with "queuebank reset".`,
  );
}

/** Runs one of PostgreSQL's programs. `home` is the path by which that program reaches the directory. */
type RunBinary = (program: string, makeArguments: (home: string) => string[]) => ChildProcess;

async function prepareToRun(binaries: string, directory: string): Promise<RunBinary> {
  // PostgreSQL refuses to run as root.
  const owner = process.getuid?.() === 0 ? await findOwner(directory) : undefined;
  // The owner may be barred from a parent folder, such as /root. A path through an open descriptor avoids the parents.
  const home = owner && process.platform === 'linux' ? '/proc/self/fd/3' : directory;

  return (program, makeArguments) => {
    const descriptor = openSync(directory, 'r');
    try {
      return spawn(join(binaries, program), makeArguments(home), {
        ...apartFromTerminal,
        ...owner,
        cwd: '/',
        env: { PATH: process.env.PATH, LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH, LC_ALL: 'C' },
        stdio: ['pipe', 'pipe', 'pipe', descriptor],
      });
    } finally {
      closeSync(descriptor);
    }
  };
}

/** The user to run PostgreSQL as: the directory's owner. If that is root, the files are first given to `nobody`. */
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

/** Runs `initdb` in a temporary folder and then renames it, so that a half-made cluster is never used. */
async function createCluster(
  run: RunBinary,
  directory: string,
  durable: boolean,
  auth = 'scram-sha-256',
): Promise<void> {
  await rm(join(directory, 'unfinished'), { recursive: true, force: true });
  const initdb = run('initdb', (home) => [
    `--pgdata=${join(home, 'unfinished')}`,
    `--pwfile=${join(home, 'password')}`,
    `--username=${user}`,
    `--auth=${auth}`,
    '--encoding=UTF8',
    '--locale=C',
    ...(durable ? [] : ['--no-sync']),
  ]);
  await finish(initdb, `PostgreSQL could not set up ${directory}`);
  await rename(join(directory, 'unfinished'), join(directory, 'cluster'));
  await flushWayTo(join(directory, 'cluster'));
}

/** Sets a new password in single-user mode, which needs none. On failure the file is removed, to retry next start. */
async function setPassword(run: RunBinary, password: string, passwordFile: string): Promise<void> {
  const alone = run('postgres', (home) => ['--single', '-D', join(home, 'cluster'), 'postgres']);
  alone.stdin?.on('error', () => {}).end(`ALTER ROLE ${user} PASSWORD '${password}'\n`);
  await finish(alone, 'PostgreSQL could not replace its lost password').catch(async (error) => {
    await rm(passwordFile);
    throw error;
  });
}

async function finish(program: ChildProcess, ifFailed: string): Promise<void> {
  program.stdout?.resume();
  const ended = Promise.all([text(program.stderr as Readable), once(program, 'close')]);
  // On SIGTERM, `initdb` removes what it has made and ends its own children.
  (await startReaper())(program, 'SIGTERM');
  const [errors, [status]] = await ended;
  if (status !== 0) throw new UsageError(`${ifFailed}: ${errors.split('\n')[0]}`);
}
