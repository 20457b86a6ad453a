import { setTimeout as sleep } from 'node:timers/promises';
import type { QueueState } from '../../../shared/api/state.ts';
import type { Client } from '../../../shared/client/client.ts';
import { readNetworkFile } from '../../../shared/input/network-file.ts';
import { UsageError } from '../../../shared/model/errors.ts';
import { limits } from '../../../shared/model/limits.ts';
import { shareLookups } from '../../../shared/runtime/shared-lookups.ts';
import { type BackendChoice, defaultDatabasePrefix } from '../../supervisor/backends/backend.ts';
import { launchNetwork } from '../../supervisor/launch.ts';
import { print, printNote } from '../output/print.ts';
import { describeNetwork } from './banner.ts';
import { checkListening } from './listening.ts';
import { untilStopped } from './until-stopped.ts';

export interface UpOptions {
  readonly port: number;
  readonly host: string;
  readonly token?: string;
  readonly data: string;
  readonly dataGiven: boolean;
  readonly config?: string;
  readonly lab?: string;
  readonly demo?: boolean;
  readonly servers?: boolean;
  readonly postgres?: string;
  readonly redis?: string;
  readonly name?: string;
  readonly wait: number;
  readonly logLevel: string;
}

export async function runUp(options: UpOptions): Promise<void> {
  const { host, port, token, config } = options;
  const backend = chooseBackend(options);
  shareLookups();
  await checkListening(options);
  const lab =
    options.lab === undefined
      ? undefined
      : await (await import('../../labs/simulated/live/prepare-lab.ts')).prepareLab(options.lab, printNote);
  const definition = config === undefined ? lab?.definition : await readNetworkFile(config);

  // A Ctrl-C before the network is ready ends this process at once. Its child processes notice that, and end by
  // themselves.
  if (process.stderr.isTTY) printNote('Starting...');
  const [network, { startConsole, runDemo }] = await Promise.all([
    launchNetwork({
      definition,
      dataDirectory: lab && !options.dataGiven ? lab.dataDirectory : options.data,
      throwAway: lab && !options.dataGiven,
      handlersModule: lab?.handlersModule,
      backend,
      token,
      logLevel: options.logLevel,
      onWaiting: printNote,
    }),
    import('../../console/console.ts'),
  ]);
  const running = await startConsole({ control: network, host, port, token }).catch(async (error) => {
    await network.close();
    throw error;
  });

  const stopped = untilStopped(async () => {
    await Promise.all([running.close(), network.close()]);
  });
  const queues = await queuesOnceCompared(running.client).catch(() => []);
  if (running.closed.aborted) return stopped;
  print(describeNetwork(network, backend, running.url, token !== undefined, queues));
  if (lab) printNote(lab.banner);
  if (options.demo) void runDemo(running, print);
  await stopped;
}

/**
 * Waits briefly until the nodes have heard from each other. Only then is it known whether a database has lost commits,
 * which stops its queues.
 */
async function queuesOnceCompared(client: Client): Promise<QueueState[]> {
  const deadlineMs = performance.now() + limits.compareWithinMs;
  for (;;) {
    const { queues } = await client.state();
    if (performance.now() > deadlineMs || queues.every(({ sender }) => sender === 'streaming')) return queues;
    await sleep(25);
  }
}

function chooseBackend({ servers, postgres, redis, name, wait }: UpOptions): BackendChoice {
  if (postgres === undefined && redis === undefined) {
    if (name === undefined) return { kind: servers ? 'servers' : 'embedded' };
    throw new UsageError(
      '--name is for your own --postgres and --redis. Without those, keep networks apart with --data.',
    );
  }
  if (postgres === undefined || redis === undefined)
    throw new UsageError('--postgres and --redis go together. Give both.');
  const databasePrefix = name === undefined ? defaultDatabasePrefix : `${defaultDatabasePrefix}${name}_`;
  return { kind: 'urls', postgres, redis, databasePrefix, waitLimitMs: wait * 1000 };
}
