import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { apartFromTerminal } from '../../../shared/host/processes/child.ts';
import { freePort, loopback } from '../../../shared/host/processes/free-port.ts';
import { startReaper } from '../../../shared/host/processes/reaper.ts';
import { unconfined } from '../../../shared/host/sandbox/shared-network.ts';
import { backendOnThisMachine } from '../../../shared/host/servers/throw-away.ts';
import { noLog } from '../../crash-test/adapters/adapter.ts';
import { startStores } from '../../crash-test/adapters/stores.ts';
import type { CheckedCrashTest } from '../../crash-test/definition/definition.ts';
import { CommandRunner } from '../../crash-test/engine/fixture/commands.ts';
import { environmentFor, workerVariable } from '../../crash-test/engine/fixture/environment.ts';
import { Fixture, type RunData } from '../../crash-test/engine/fixture/fixture.ts';
import { BuiltProgram } from './built-program.ts';
import { inScratchFolder } from './grade-program.ts';
import type { StudentProgram } from './program-files.ts';
import type { LabTest, ProgramLab } from './program-lab.ts';
import { findToolchain } from './toolchains.ts';

export interface Running {
  readonly workers: Readonly<Record<string, { readonly url: string; readonly pid: number | undefined }>>;
  readonly databases: Readonly<Record<string, string>>;
  /** The words of a `curl` command. */
  readonly example: readonly string[] | undefined;
}

const restartAfterMs = 1_000;

/** Runs a program on the data of the lab's first check, until a signal. What ends is started again. */
export async function runByHand(
  lab: ProgramLab,
  program: StudentProgram,
  onStart: (running: Running) => void,
  print: (line: string) => void,
): Promise<void> {
  const toolchain = await findToolchain(program.language);
  await inScratchFolder(async (scratch, signal) => {
    const builtProgram = new BuiltProgram(
      { folder: join(scratch, 'program'), program, toolchain, isolation: 'none' },
      unconfined,
    );
    await builtProgram.build(signal);
    const test = builtProgram.withSchema(lab.tests([])[Object.keys(lab.checks[0]?.faults ?? {})[0] ?? ''] as LabTest);
    const [reap, wrap] = [await startReaper(), builtProgram.wrapFor(test)];
    const commands = new CommandRunner(test.folder, reap, unconfined, wrap);
    const stores = await startStores(test, { slots: 1, backend: backendOnThisMachine(), unprivileged: true });
    const fixture = new Fixture(test, stores, commands, signal);

    const supervise = async (runData: RunData): Promise<void> => {
      const databases = Object.fromEntries(Object.entries(runData.databases).map(([name, { url }]) => [name, url]));
      const ofStores = await runData.expose(await unconfined.open());
      const urls: Record<string, string> = {};
      for (const name of Object.keys(test.workers)) urls[name] = `http://${loopback}:${await freePort()}`;
      const others = Object.fromEntries(Object.entries(urls).map(([name, url]) => [workerVariable(name), url]));
      const workers: Record<string, Running['workers'][string]> = {};
      const keepRunning = async ([name, url]: [string, string]): Promise<void> => {
        const variables = environmentFor(test, { ...ofStores, ...others, PORT: new URL(url).port });
        const { file, args, cwd, env } = wrap({
          name,
          file: '/bin/sh',
          args: ['-c', test.workers[name] as string],
          cwd: test.folder,
          env: variables,
        });
        while (!signal.aborted) {
          const child = spawn(file, args, { ...apartFromTerminal, cwd, env });
          reap(child, 'SIGKILL', 'group');
          if (workers[name]) print(`${name} ended, and is started again. Crash it with: kill -9 -${child.pid}`);
          workers[name] = { url, pid: child.pid };
          for (const input of [child.stdout, child.stderr])
            createInterface({ input }).on('line', (line) => print(`[${name}] ${line}`));
          await once(child, 'close', { signal }).then(
            () => sleep(restartAfterMs),
            () => process.kill(-Number(child.pid), 'SIGKILL'),
          );
        }
      };
      const running = Object.entries(urls).map(keepRunning);
      onStart({ workers, databases, example: exampleOf(test, urls) });
      await Promise.allSettled(running);
    };

    try {
      await fixture.prepare();
      await fixture.withRunData(noLog, supervise);
    } finally {
      commands.close();
      await stores.close();
    }
  });
}

function exampleOf({ work }: CheckedCrashTest, urls: Readonly<Record<string, string>>): string[] | undefined {
  const request = work.find((one) => one.kind === 'request');
  if (!request) return undefined;
  const { method, worker, path, headers, body } = request;
  const options = Object.entries(headers).flatMap(([name, value]) => ['-H', `${name}: ${value}`]);
  return [
    'curl',
    '-i',
    '-X',
    method,
    `${urls[worker]}${path}`,
    ...options,
    ...(body ? ['--json', JSON.stringify(body)] : []),
  ];
}
