import { once } from 'node:events';
import { type AddressInfo, createServer, type Server } from 'node:net';

export const loopback = '127.0.0.1';

/** Listens on a port that the system picks, and returns it. */
export async function listenOnFreePort(server: Server): Promise<number> {
  await once(server.listen(0, loopback), 'listening');
  return (server.address() as AddressInfo).port;
}

/** Finds a port that is free now, for a program that must be told which port to listen on. */
export async function freePort(): Promise<number> {
  const server = createServer();
  const port = await listenOnFreePort(server);
  await once(server.close(), 'close');
  return port;
}
