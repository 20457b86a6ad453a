import { once } from 'node:events';
import { createServer, isIPv6 } from 'node:net';
import { refuseOpenListening, refuseToListen } from '../../../shared/http/guards.ts';
import { UsageError } from '../../../shared/model/errors.ts';
import { defaultPort } from '../options.ts';

/** Finds out before anything is started or written whether the console will be able to listen. */
export async function checkListening({
  host,
  port,
  token,
}: {
  host: string;
  port: number;
  token?: string;
}): Promise<void> {
  refuseOpenListening(host, token);
  const trial = createServer((socket) => socket.destroy());
  await once(trial.listen(port, host), 'listening').catch((error) => refuseToListen(error, host, port));
  const isShunned = port !== 0 && port !== defaultPort && (await isShunnedByBrowsers(host, port));
  await once(trial.close(), 'close');
  if (isShunned)
    throw new UsageError(`Browsers and Node refuse to connect to port ${port}. Choose another with --port.`);
}

/** Whether the port is one that the Fetch standard bars, such as 6000. `fetch` then fails with "bad port". */
function isShunnedByBrowsers(host: string, port: number): Promise<boolean> {
  return fetch(`http://${isIPv6(host) ? `[${host}]` : host}:${port}`, { signal: AbortSignal.timeout(1_000) }).then(
    () => false,
    (error) => error.cause?.message === 'bad port',
  );
}
