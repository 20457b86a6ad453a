import type { Hold, InjectorContext } from './holds.ts';
import type { InjectionPoint } from './injection-point.ts';
import type { RunPlan } from './run-plan.ts';
import type { WorkerProcess } from './worker-processes.ts';

// A deploy sends SIGTERM, gives the worker a grace period in which to finish its work, and then sends SIGKILL.

const graceMs = {
  /** How long a worker gets to handle the signal, before the step that it is waiting for goes on. */
  forHandler: 150,
  /** A worker that has been idle for this much more than its usual pause has nothing left to finish. */
  idle: 1_000,
  /** This is the default of Kubernetes, and handlers are written to give up shortly before it. */
  whole: 30_000,
};

/**
 * Carries out a `sigterm`, and resolves when the step that the worker is waiting for may go on. It gives true if the
 * signal itself ended the worker, which therefore has no handler.
 */
export async function shutDown(
  process: WorkerProcess,
  { way }: InjectionPoint,
  hold: Hold,
  { profile, isDebugged }: RunPlan,
  context: InjectorContext,
): Promise<boolean> {
  const { journal, workers, until, fail } = context;
  const { entries } = journal;
  const signalledAt = entries.length;
  // The process that is started in its place has the same label, so only the entries up to its end are its own.
  let endedAt: number | undefined;
  void process.group.ended.then(() => {
    endedAt = entries.length;
  });
  workers.terminate(process);
  await hold.untilIdle(graceMs.forHandler);
  const hasWritten = entries
    .slice(signalledAt, endedAt)
    .some((entry) => 'durable' in entry && entry.durable && entry.process === process.label);
  const hasNoHandler = process.group.diedOfSigterm && !hasWritten;

  const killAfterGrace = async (): Promise<void> => {
    const deadlineMs = performance.now() + graceMs.whole;
    const isOver = (): boolean =>
      journal.clock.idleMs >= graceMs.idle + profile.pauseMs || performance.now() > deadlineMs;
    await until(() => !process.running || (!isDebugged && isOver()));
    if (!process.running) return;
    journal.note('repair', process.label, 'the grace period is over: SIGKILL');
    await workers.kill(process);
  };
  if (way === 'slow') {
    await passGracePeriod(process, context);
    await killAfterGrace();
  } else {
    // A handler may have given its work back too early. In a deploy, the new copy is there to take it.
    if (process.running && hasWritten) await hold.letRivalRun('same', process);
    killAfterGrace().catch(fail);
  }
  return hasNoHandler;
}

/** Brings a handler to the point where it stops waiting for its work. That takes real time only if its clock cannot be moved. */
async function passGracePeriod(
  process: WorkerProcess,
  { fastForward, journal, until }: InjectorContext,
): Promise<void> {
  const [untilMs, deadlineMs] = [fastForward.totalMs + graceMs.whole, performance.now() + graceMs.whole];
  while (process.running && fastForward.isPossible && fastForward.totalMs < untilMs) await fastForward.turn(untilMs);
  await fastForward.restoreDate();
  await until(() => !process.running || fastForward.totalMs >= untilMs || performance.now() > deadlineMs);
  journal.clock.sawActivity();
}
