import { once } from 'node:events';
import { createServer } from 'node:net';
import { refuseOpenListening, refuseToListen } from '../../../shared/http/guards.ts';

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
  await once(trial.close(), 'close');
}
