import { readdirSync, readFileSync } from 'node:fs';

// Reads about other processes from Linux's /proc. On other systems these functions find nothing.

/** Runs `act`, and returns `otherwise` if it throws, as it does when the process in question has just ended. */
function unlessGone<Value>(act: () => Value, otherwise: Value): Value {
  try {
    return act();
  } catch {
    return otherwise;
  }
}

const read = (path: string): string => unlessGone(() => readFileSync(`/proc/${path}`, 'utf8'), '');
const list = (path: string): string[] => unlessGone(() => readdirSync(`/proc/${path}`), []);

/** Signals a process, or a process group if `pid` is negative. Does nothing if it has already ended. */
export function sendSignal(pid: number, signal: NodeJS.Signals): void {
  unlessGone(() => process.kill(pid, signal), false);
}

/** The threads of a process and of all its descendants, each as a path under /proc, such as `12/task/13`. */
export function threadsOf(pid: number): string[] {
  return list(`${pid}/task`).flatMap((id) => {
    const thread = `${pid}/task/${id}`;
    return [thread, ...read(`${thread}/children`).split(' ').filter(Boolean).map(Number).flatMap(threadsOf)];
  });
}

/** Whether the thread is busy: running, waiting for a CPU core, or waiting for the disk. */
export function isRunnable(thread: string): boolean {
  return /\) [RD] /.test(read(`${thread}/stat`));
}

/** An environment variable that marks the processes we started. Even a daemon that leaves its parent keeps it. */
export const markVariable = 'QUEUEBANK_STARTED_BY';

export function killMarked(mark: string): void {
  const isMarked = (name: string): boolean =>
    /^\d+$/.test(name) && read(`${name}/environ`).includes(`${markVariable}=${mark}\0`);
  for (const pid of list('').filter(isMarked)) sendSignal(Number(pid), 'SIGKILL');
}

/** The programs that a process runs, looking through shells and package managers, which do not pass signals on. */
export function programsUnder(pid: number): number[] {
  const children = list(`${pid}/task`).flatMap((id) => read(`${pid}/task/${id}/children`).split(' ').filter(Boolean));
  const isLauncher = /^((da|ba)?sh|npm|npx|yarn|pnpm)\b/.test(read(`${pid}/comm`));
  return isLauncher && children.length > 0 ? children.map(Number).flatMap(programsUnder) : [pid];
}
