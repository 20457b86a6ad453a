import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { forkProgram, hasEnded } from './child.ts';
import { type Leftover, removeLeftover } from './leftovers.ts';

// A process that is killed cannot clean up, and a frozen child cannot notice that its parent has gone. So each process
// registers its children and its temporary data with a reaper, a small helper process that cleans up when its parent
// dies.

export type ReaperMessage =
  /** A null signal takes the process off the list. */
  | { readonly pid: number; readonly signal: NodeJS.Signals | null; readonly mark?: string | undefined }
  | { readonly leftover: Leftover; readonly removed: boolean };

/**
 * Has `signal` sent to the child if this process dies first, however it dies. With a `mark`, the signal goes to the
 * child's whole process group, and every process with that mark in its environment is killed.
 */
export type Reap = (child: ChildProcess, signal: NodeJS.Signals, mark?: string) => void;

type Tell = (message: ReaperMessage) => void;

let reaper: Promise<Tell> | undefined;

export async function startReaper(): Promise<Reap> {
  const tell = await reachReaper();
  return (child, signal, mark) => {
    if (child.pid === undefined || hasEnded(child)) return;
    const pid = mark ? -child.pid : child.pid;
    tell({ pid, signal, mark });
    // A child that has ended is taken off the list, because the system may give its process id to another program.
    child.once('exit', () => tell({ pid, signal: null }));
  };
}

/** Has the temporary data removed if this process dies before it calls `discard`. */
export async function removeAtExit(leftover: Leftover): Promise<void> {
  (await reachReaper())({ leftover, removed: false });
}

export async function discard(leftover: Leftover): Promise<void> {
  await removeLeftover(leftover);
  (await reaper)?.({ leftover, removed: true });
}

function reachReaper(): Promise<Tell> {
  reaper ??= forkReaper();
  return reaper;
}

async function forkReaper(): Promise<Tell> {
  const reaperProcess = forkProgram('shared/host/processes/reaper-main.js', 'ignore');
  reaperProcess.once('exit', () => {
    reaper = undefined;
  });
  await once(reaperProcess, 'message');
  reaperProcess.unref();
  reaperProcess.channel?.unref();
  return (message) => reaperProcess.send(message, () => {});
}

/** Makes a directory that is removed even if this process is killed before it calls `removeDirectory`. */
export async function temporaryDirectory(prefix = join(tmpdir(), 'queuebank-')): Promise<string> {
  await reachReaper();
  const path = await mkdtemp(prefix);
  await removeAtExit({ type: 'directory', path });
  return path;
}

export function removeDirectory(path: string): Promise<void> {
  return discard({ type: 'directory', path });
}
