import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { loopback } from '../../shared/host/processes/free-port.ts';
import type { Sandbox } from '../../shared/host/sandbox/sandbox.ts';
import { UsageError } from '../../shared/model/errors.ts';
import { type CrashTestOptions, withFixture, withSandboxes } from './crash-test.ts';
import { plainMismatch } from './engine/compare/comparison.ts';
import { fastForwardsMs } from './engine/run/fast-forward.ts';
import { batchesOf, readReplay } from './engine/run/injection-point.ts';
import { StepProfile } from './engine/run/step-profile.ts';
import { longestHorizonMs } from './engine/run/time-jumps.ts';
import { describeFailure } from './report/failure.ts';

export interface DebugOptions extends CrashTestOptions {
  readonly replay: string;
  /** The port on which the worker's debugger listens. The same port of this machine leads to the newest worker's. */
  readonly debuggerPort: number;
  /** Hears of each command that the run starts, to connect its input and output. */
  onStart(child: ChildProcess): void;
  /** Tells of something that does not stop the run. */
  onNote(text: string): void;
}

/** A worker that has finished its work and stays idle for this long is taken not to be at a breakpoint. */
const endAfterIdleMs = 3_000;

/**
 * Makes one run again, with no clean run before it and no time limit, so that a breakpoint can be used. With no clean run
 * there is nothing to compare its end with. It resolves to the run's steps.
 */
export function debugRun(file: string, options: DebugOptions): Promise<readonly string[]> {
  return withSandboxes(file, options, (test, sandboxes) => {
    const { points, polls, jumps, recoveryMs } = readReplay(options.replay, test.work.length);
    return withFixture(test, sandboxes, { ...options, slots: 1 }, async (fixture, play) => {
      await fixture.prepare();
      const started: Sandbox[] = [];
      fixture.commands.onStart = (child, sandbox) => {
        started.unshift(sandbox);
        options.onStart(child);
      };
      const forwarder = createServer(async (client) => {
        client.on('error', () => {});
        for (const sandbox of started) {
          const worker = await sandbox.connect(options.debuggerPort).catch(() => undefined);
          if (worker) return void pipeline(client, worker, client, () => {});
        }
        client.destroy();
      });
      if (sandboxes.hasOwnPorts) {
        const isListening = await once(forwarder.listen(options.debuggerPort, loopback), 'listening').catch(
          () => false,
        );
        if (!isListening)
          options.onNote(
            `Port ${options.debuggerPort} is in use, so no debugger can attach. Give --debug another port.`,
          );
      }

      const profile = StepProfile.withPolls(polls);
      const record = await play({
        points,
        batches: batchesOf(test.work.length, points[0]),
        profile,
        // Time passes for as long as the data is wrong, so this makes it pass as often as it did in the failing run.
        judge: async ({ jumpsMs }) => (jumpsMs.length < jumps ? plainMismatch('more time must pass') : undefined),
        keepsWatching: (noProgressMs, now) => noProgressMs < endAfterIdleMs || !now.pollsFoundNothing,
        time: { horizonMs: longestHorizonMs, fixedTimesMs: [] },
        recoveryMs,
        fastForwardMs: recoveryMs > 0 ? fastForwardsMs[0] : 0,
        isDebugged: true,
      }).finally(() => forwarder.close());
      if (!record.reached) throw new UsageError('The worker no longer takes the step of that run. Run the whole test.');
      return describeFailure(record, test, profile).steps;
    });
  });
}
