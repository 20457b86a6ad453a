import { randomUUID } from 'node:crypto';
import { createServer, type IncomingMessage, type OutgoingHttpHeaders, request, type Server } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { loopback } from '../../../supervisor/processes/free-port.ts';
import type { Sandbox } from '../../../supervisor/sandbox/sandbox.ts';
import type { OutsideCall } from '../../definition/definition.ts';
import { type Interceptor, shorten, withoutIds } from '../proxy.ts';

export interface HttpCall {
  readonly method: string;
  readonly path: string;
  readonly headers: OutgoingHttpHeaders;
  readonly body: Buffer;
}

export interface HttpAnswer {
  readonly status: number;
  readonly headers: OutgoingHttpHeaders;
  readonly body: Buffer;
}

const onlyReads = (method: string): boolean => ['GET', 'HEAD', 'OPTIONS'].includes(method);

/** Each call that a worker makes to `peer` is a step. If `answer` gives nothing, the connection ends. */
export function httpProxy(
  peer: string,
  interceptor: Interceptor,
  answer: (call: HttpCall) => Promise<HttpAnswer | undefined>,
): Server {
  return createServer(async (incoming, response) => {
    const { method = 'GET', url: path = '/', headers } = incoming;
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    const text = `${method} ${path} ${shorten(body.toString('utf8', 0, 400), 100)}`.trim();
    const normalized = `${method} ${withoutIds(path.replace(/\?.*/, ''))}`;
    let reply = undefined as HttpAnswer | undefined;
    interceptor.connected(peer);
    const passed = await interceptor.carry({ wire: 'http', peer, text, normalized, role: 'own' }, async () => {
      reply = await answer({ method, path, headers, body });
      return reply && { found: true, durable: !onlyReads(method) && reply.status < 400, result: String(reply.status) };
    });
    if (passed && reply) response.writeHead(reply.status, reply.headers).end(reply.body);
    else response.destroy();
  });
}

/** Gives nothing if the worker does not answer. */
export async function callWorker(
  { sandbox, port }: { readonly sandbox: Sandbox; readonly port: number },
  call: HttpCall,
  signal?: AbortSignal,
): Promise<HttpAnswer | undefined> {
  const forNextHop = ({ connection: _, 'transfer-encoding': __, ...rest }: OutgoingHttpHeaders, body: Buffer) => ({
    ...rest,
    'content-length': body.length,
  });
  const socket = await sandbox.connect(port);
  if (!socket) return undefined;
  try {
    const { method, path, body } = call;
    const options = {
      host: loopback,
      port,
      method,
      path,
      headers: forNextHop(call.headers, body),
      createConnection: () => socket,
      signal,
    };
    const incoming = await new Promise<IncomingMessage>((resolve, reject) => {
      request(options, resolve).on('error', reject).end(body);
    });
    const answered = await buffer(incoming);
    return { status: incoming.statusCode ?? 500, headers: forNextHop(incoming.headers, answered), body: answered };
  } catch {
    return undefined;
  } finally {
    socket.destroy();
  }
}

export function readBody({ headers, body }: Pick<HttpCall, 'headers' | 'body'>): unknown {
  const text = body.toString();
  try {
    return JSON.parse(text);
  } catch {
    return String(headers['content-type']).includes('urlencoded')
      ? Object.fromEntries(new URLSearchParams(text))
      : text;
  }
}

/** Stands in for a payment provider or the like. It accepts everything, and remembers what took effect. */
export class OutsideService {
  readonly calls: OutsideCall[] = [];
  readonly #idsByKey = new Map<string, string>();

  answer(call: HttpCall): HttpAnswer {
    const { method, path } = call;
    const given = call.headers['idempotency-key'] ?? call.headers['x-idempotency-key'];
    // HTTP itself promises that the same PUT or DELETE twice is as good as once.
    const key = given ? String(given) : /^(PUT|DELETE)$/.test(method) ? `${method} ${path} ${call.body}` : randomUUID();
    if (!this.#idsByKey.has(key) && !onlyReads(method)) {
      this.#idsByKey.set(key, randomUUID());
      this.calls.push({ method, path, body: readBody(call) });
    }
    const body = JSON.stringify({ id: this.#idsByKey.get(key), ok: true, status: 'succeeded' });
    return { status: 200, headers: { 'content-type': 'application/json' }, body: Buffer.from(body) };
  }
}
