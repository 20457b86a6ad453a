import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { forkProgram, hasEnded } from './child.ts';

export interface ReaperMessage {
  readonly pid: number;
  /** Null takes the process off the list. */
  readonly signal: NodeJS.Signals | null;
  readonly mark?: string | undefined;
}

/**
 * Has `signal` sent to the child if this process dies first, however it dies.
 * With a `mark`, it goes to the child's whole group, and every process that bears the mark is killed.
 */
export type Reap = (child: ChildProcess, signal: NodeJS.Signals, mark?: string) => void;

let reaper: Promise<Reap> | undefined;

/**
 * A running node exits when its IPC channel closes. PostgreSQL, Redis and a frozen node cannot,
 * so they are entrusted to the reaper: one per process, started when first needed.
 */
export function startReaper(): Promise<Reap> {
  reaper ??= forkReaper();
  return reaper;
}

async function forkReaper(): Promise<Reap> {
  const reaperProcess = forkProgram('supervisor/processes/reaper-main.js', 'ignore');
  reaperProcess.once('exit', () => {
    reaper = undefined;
  });
  await once(reaperProcess, 'message');
  reaperProcess.unref();
  reaperProcess.channel?.unref();

  const tell = (message: ReaperMessage): boolean => reaperProcess.send(message, () => {});
  return (child, signal, mark) => {
    if (child.pid === undefined || hasEnded(child)) return;
    const pid = mark ? -child.pid : child.pid;
    tell({ pid, signal, mark });
    // The system may give the number to a stranger afterwards.
    child.once('exit', () => tell({ pid, signal: null }));
  };
}
