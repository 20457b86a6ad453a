import { refuseMalformedToken } from '../api/token.ts';
import { Refusal } from '../model/refusal.ts';
import { isLoopback } from './guards.ts';

/** Beyond loopback, a server needs a token. */
export function refuseOpenListening(host: string, token: string | undefined): void {
  if (token === undefined && !isLoopback(host)) {
    throw new Refusal(`Listening on ${host} would let other machines move money. Set a token, or use 127.0.0.1.`);
  }
  if (token !== undefined) refuseMalformedToken(token);
}

export function refuseToListen(error: NodeJS.ErrnoException, host: string, port: number): never {
  if (error.code === 'EADDRINUSE') throw new Refusal(`Port ${port} is in use. Choose another with --port.`);
  throw error.syscall ? new Refusal(`Cannot listen on ${host}, port ${port} (${error.code}).`) : error;
}
