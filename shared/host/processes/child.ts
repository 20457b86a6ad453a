import { type ChildProcess, fork } from 'node:child_process';
import { join } from 'node:path';
import { packageRoot } from '../../runtime/package-root.ts';

/** Where a child's output goes: an open file, a pipe, this process's own output, or nowhere. */
export type Output = number | 'pipe' | 'inherit' | 'ignore';

/** Ctrl-C then reaches the supervisor alone, which ends its children in the right order. */
export const apartFromTerminal = { detached: true, windowsHide: true } as const;

/** Forks a built program, named by its path under `dist/`. */
export function forkProgram(path: string, output: Output, execArgv: string[] = [], args: string[] = []): ChildProcess {
  return fork(join(packageRoot, 'dist', path), args, {
    ...apartFromTerminal,
    execArgv,
    stdio: ['pipe', output, output, 'ipc'],
  });
}

export function hasEnded(child: ChildProcess): boolean {
  return child.exitCode !== null || child.signalCode !== null;
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** Sends `signal`, then SIGKILL if the child is still there after `graceMs`. Resolves once it is gone. */
export async function endChild(child: ChildProcess, signal: NodeJS.Signals, graceMs = 0): Promise<void> {
  if (child.pid === undefined || hasEnded(child)) return;
  const exited = new Promise((resolve) => child.once('exit', resolve));
  child.kill(signal);
  const timer = setTimeout(() => child.kill('SIGKILL'), graceMs);
  await exited;
  clearTimeout(timer);
}
