import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { refuseMalformedToken } from '../api/headers.ts';
import type { Problem } from '../api/problem.ts';
import { UsageError } from '../model/errors.ts';
import { problemOf } from './problems.ts';

const loopbackHost = /^(?:(?:[\w-]+\.)*localhost|127(?:\.\d{1,3}){3}|\[?::1\]?)(?::\d+)?$/i;

/** Whether a host to listen on, or a Host header, names only this machine. */
export function isLoopback(host: string): boolean {
  return loopbackHost.test(host);
}

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

/** Why a request may not come in, or undefined if it may. */
export function guard(method: string, headers: IncomingHttpHeaders, token: string | undefined): Problem | undefined {
  const { host = '', origin, authorization = '' } = headers;
  if (token !== undefined) {
    // A page on another site cannot know the secret bearer token, so Host and Origin need no check.
    if (timingSafeEqual(digest(authorization), digest(`Bearer ${token}`))) return undefined;
    return problemOf(401, 'token-required', 'Send the token as "Authorization: Bearer TOKEN".');
  }
  // Guards against DNS rebinding: a site whose name has been pointed at 127.0.0.1 still sends that name as Host.
  if (!isLoopback(host)) return problemOf(403, 'foreign-host', 'Reach this server as localhost or 127.0.0.1.');
  const writes = method !== 'GET' && method !== 'HEAD';
  if (writes && origin !== undefined && origin !== `http://${host}` && origin !== `https://${host}`) {
    return problemOf(403, 'foreign-origin', 'A page on another origin may not write here.');
  }
  return undefined;
}

/** Throws if a server would listen where other machines can reach it without requiring an access token. */
export function refuseOpenListening(host: string, token: string | undefined): void {
  if (token === undefined && !isLoopback(host)) {
    throw new UsageError(`Listening on ${host} would let other machines move money. Set a token, or use 127.0.0.1.`);
  }
  if (token !== undefined) refuseMalformedToken(token);
}

export function refuseToListen(error: NodeJS.ErrnoException, host: string, port: number): never {
  if (error.code === 'EADDRINUSE') throw new UsageError(`Port ${port} is in use. Choose another with --port.`);
  throw error.syscall ? new UsageError(`Cannot listen on ${host}, port ${port} (${error.code}).`) : error;
}
