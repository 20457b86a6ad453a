import { type ChildProcess, type ForkOptions, fork } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { join } from 'node:path';
import { packageRoot } from '../../runtime/package-root.ts';

/** Where a child's output goes: an open file, a pipe, this process's own output, or nowhere. */
export type Output = number | 'pipe' | 'inherit' | 'ignore';

/**
 * Puts a child in its own process group. A Ctrl-C then reaches only the supervisor, which ends its children in the
 * right order.
 */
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

export interface TaskProcessOptions<Report, Result> extends Pick<ForkOptions, 'env' | 'execArgv' | 'detached'> {
  /** Called with each message from the child. The first value other than undefined that it returns is the result. */
  onReport(report: Report, child: ChildProcess): Result | undefined;
  /** Aborting this signal kills the child. */
  readonly signal?: AbortSignal;
}

export interface TaskProcessEnd<Result> {
  /** Missing if the child ended before it reported one. */
  readonly result: Result | undefined;
  readonly status: number | null;
  /** The beginning of what the child printed on its standard error. */
  readonly errors: string;
}

/** Forks a built program, sends it one task, and passes on its reports until it has ended. */
export async function runTaskProcess<Report, Result>(
  path: string,
  task: object,
  { onReport, signal, execArgv = [], ...options }: TaskProcessOptions<Report, Result>,
): Promise<TaskProcessEnd<Result>> {
  const child = fork(join(packageRoot, 'dist', path), {
    ...options,
    execArgv,
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    serialization: 'advanced',
  });
  let result: Result | undefined;
  let errors = '';
  child.stderr?.on('data', (chunk) => {
    errors = `${errors}${chunk}`.slice(0, 2_000);
  });
  child.on('message', (report) => {
    result ??= onReport(report as Report, child);
  });
  child.send(task, () => {});
  const kill = (): boolean => child.kill('SIGKILL');
  signal?.addEventListener('abort', kill);
  const [status] = await once(child, 'close').finally(() => signal?.removeEventListener('abort', kill));
  return { result, status, errors: errors.trim() };
}

const stopSignals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/**
 * Calls `listener` after Ctrl-C or a like request to stop, with the exit status that a shell expects for that signal.
 * The process then no longer ends by itself. Gives a function that stops listening.
 */
export function onStopSignal(listener: (exitStatus: number) => void): () => void {
  const handle = (name: NodeJS.Signals): void => listener(128 + constants.signals[name]);
  for (const name of stopSignals) process.on(name, handle);
  return () => {
    for (const name of stopSignals) process.off(name, handle);
  };
}
