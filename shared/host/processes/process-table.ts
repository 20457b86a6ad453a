import { readdirSync, readFileSync } from 'node:fs';

// What Linux tells of other processes. Elsewhere these find nothing.

/** A process may end at any moment, and then there is nothing left to learn of it or to do to it. */
function unlessGone<Value>(act: () => Value, otherwise: Value): Value {
  try {
    return act();
  } catch {
    return otherwise;
  }
}

const read = (path: string): string => unlessGone(() => readFileSync(`/proc/${path}`, 'utf8'), '');
const list = (path: string): string[] => unlessGone(() => readdirSync(`/proc/${path}`), []);

/** A negative number means a process group. */
export function sendSignal(pid: number, signal: NodeJS.Signals): void {
  unlessGone(() => process.kill(pid, signal), false);
}

/** Those of a process and of all its descendants, each as a path that starts with its process's id. */
export function threadsOf(pid: number): string[] {
  return list(`${pid}/task`).flatMap((id) => {
    const thread = `${pid}/task/${id}`;
    return [thread, ...read(`${thread}/children`).split(' ').filter(Boolean).map(Number).flatMap(threadsOf)];
  });
}

/** Whether it computes, or would if it had a core. */
export function isRunnable(thread: string): boolean {
  return /\) [RD] /.test(read(`${thread}/stat`));
}

/** The variable by which processes are marked as one's own. A daemon leaves its group and its parent, but keeps this. */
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
