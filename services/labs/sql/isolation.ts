import { execFile } from 'node:child_process';
import { existsSync, lstatSync, readdirSync, readlinkSync } from 'node:fs';
import { promisify } from 'node:util';
import { isRoot } from '../../../shared/host/sandbox/linux.ts';
import { causeOf, openSandboxes, withCure } from '../../../shared/host/sandbox/open-sandboxes.ts';
import { type Command, NoSandbox, type Sandboxes } from '../../../shared/host/sandbox/sandbox.ts';
import { unconfined } from '../../../shared/host/sandbox/shared-network.ts';
import { findPostgres } from '../../../shared/host/servers/binaries.ts';
import { UsageError } from '../../../shared/model/errors.ts';

/**
 * - `bubblewrap`: a program sees the system's programs, its own folder and the test's servers, and nothing else.
 * - `user`: it runs as a user who owns nothing. For root in a container that is thrown away, such as Gradescope's.
 * - `none`: it has the rights of whoever grades it.
 */
export type Isolation = 'bubblewrap' | 'user' | 'none';

/** Not `nobody`, who owns the files of a PostgreSQL that root has started. */
export const unprivilegedUserId = 61_873;

const asUnprivilegedUser = [
  'setpriv',
  `--reuid=${unprivilegedUserId}`,
  `--regid=${unprivilegedUserId}`,
  '--clear-groups',
  '--no-new-privs',
];
const withLimits = ['prlimit', `--data=${2 * 2 ** 30}`, `--fsize=${2 ** 28}`, '--nproc=4096', '--core=0'] as const;
const bwrap = ['bwrap', '--die-with-parent', '--unshare-pid', '--unshare-ipc'] as const;

/** With `bubblewrap` a program must be kept off the network. Otherwise it is kept off where this machine can do that. */
export function networkSandboxes(isolation: Isolation): Promise<Sandboxes> {
  return openSandboxes({ recordsAttempts: false, paths: [] }).catch((error) => {
    if (isolation === 'bubblewrap' || !(error instanceof NoSandbox)) throw error;
    return unconfined;
  });
}

export interface Confinement {
  readonly folder: string;
  readonly writable: boolean;
  readonly reads: readonly string[];
}

/**
 * Wraps each of the student's processes, so that it can neither read the grader's files nor see the grader's process.
 */
export function isolateProgram(
  isolation: Isolation,
  { folder, writable, reads }: Confinement,
  command: Command,
): Command {
  if (isolation === 'none') return command;
  const confined = [...(isRoot ? asUnprivilegedUser : []), ...withLimits, ...command] as unknown as Command;
  if (isolation === 'user') return confined;
  const system = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64'].filter(existsSync);
  const settings = readdirSync('/etc').filter((name) =>
    /^(alternatives|ld\.so\.cache|hosts|localtime|java.*|python.*)$/.test(name),
  );
  const others = [
    ...settings.map((name) => `/etc/${name}`),
    ...reads.filter((path) => path !== '/' && !/^\/usr(\/|$)/.test(path)),
  ];
  return [
    ...bwrap,
    ...system.flatMap((path) =>
      lstatSync(path).isSymbolicLink() ? ['--symlink', readlinkSync(path), path] : ['--ro-bind', path, path],
    ),
    ...['--proc', '/proc', '--dev', '/dev', '--size', String(2 ** 28), '--perms', '1777', '--tmpfs', '/tmp'],
    ...others.flatMap((path) => [...foldersAbove(path), '--ro-bind-try', path, path]),
    ...[writable ? '--bind' : '--ro-bind', folder, '/program', '--chdir', '/program', '--remount-ro', '/'],
    ...confined,
  ];
}

/**
 * The folders that lead to `path`. They must be created explicitly, because bubblewrap would make them private to its
 * own user.
 */
function foldersAbove(path: string): string[] {
  const steps = path.split('/').slice(0, -1);
  return steps.slice(1).flatMap((_, index) => ['--dir', steps.slice(0, index + 2).join('/')]);
}

/** Throws, before any submission has run, unless this machine can provide the isolation that was asked for. */
export async function mustBeAbleToIsolate(isolation: Isolation): Promise<void> {
  if (isolation === 'none') return;
  const refuse = (cause: string): never => {
    throw new UsageError(
      `These submissions are ordinary programs, and must not run with your rights. ${cause} ` +
        'As root in a container that holds nothing else, give --isolation user. For code that you trust, give --isolation none.',
    );
  };
  if (!findPostgres()) refuse('The embedded database has no unprivileged roles: run "apt install postgresql".');
  if (process.platform !== 'linux') refuse('Only Linux can hide your files from them.');
  if (isolation === 'user' && !isRoot) refuse('Only root can run them as another user.');
  const sandboxes = await networkSandboxes(isolation).catch((error) => refuse(error.message));
  const confinement = { folder: '/usr', writable: false, reads: [] };
  const confined = isolateProgram(isolation, confinement, ['true']);
  const [file, ...args] = (await sandboxes.open()).enter(confined, '/');
  await promisify(execFile)(file, args)
    .catch((error) => refuse(`This machine cannot hide your files from them: ${withCure(causeOf(error, file))}`))
    .finally(() => sandboxes.close());
}

/**
 * The strongest isolation that this machine can provide. `lab grade` uses it, because a student must be able to grade
 * on any machine.
 */
export function strictestIsolation(): Promise<Isolation> {
  return mustBeAbleToIsolate('bubblewrap').then(
    () => 'bubblewrap',
    () => 'none',
  );
}
