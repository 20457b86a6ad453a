import { Option } from 'commander';
import { onStopSignal } from '../../shared/host/processes/child.ts';
import type { NetworkOptions, TestNetwork } from '../test-kit/index.ts';

export interface ThrowawayOptions {
  readonly servers?: boolean;
  readonly handlers?: string;
}

export function serversOption(): Option {
  return new Option('--servers', "use a private PostgreSQL and Redis, started from this machine's binaries");
}

/** Runs `work` on a network that is erased afterwards, even after Ctrl-C. */
export async function onThrowawayNetwork<Result>(
  { servers, handlers }: ThrowawayOptions,
  options: NetworkOptions,
  work: (network: TestNetwork) => Promise<Result>,
): Promise<Result> {
  // Load the handlers now, so that a mistake in them is reported before the slow start of the servers.
  if (handlers !== undefined) await (await import('../bank/handlers-module.ts')).loadHandlers(handlers);
  const { startNetwork } = await import('../test-kit/start-network.ts');
  const starting = startNetwork({ ...options, backend: servers ? 'servers' : 'embedded', handlersModule: handlers });
  const dispose = (): Promise<void> =>
    starting.then(
      (network) => network.dispose(),
      () => {},
    );

  let interrupted = false;
  onStopSignal((exitStatus) => {
    interrupted = true;
    void dispose().finally(() => process.exit(exitStatus));
  });
  try {
    return await work(await starting);
  } finally {
    await dispose();
    // After Ctrl-C, wait here until the process exits, so that errors caused by the shutdown are not reported.
    if (interrupted) await new Promise(() => {});
  }
}
