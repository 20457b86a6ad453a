import { type IncomingMessage, type OutgoingHttpHeaders, type RequestListener, request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { loopback } from '../../../../shared/host/processes/free-port.ts';
import type { Sandbox } from '../../../../shared/host/sandbox/sandbox.ts';
import { shorten } from '../../../../shared/report/figures.ts';
import { asText } from '../../definition/patterns.ts';
import type { Interceptor } from '../adapter.ts';
import { withoutIds } from '../proxy.ts';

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
  /** The call had an idempotency key. */
  readonly hasKey?: boolean;
}

export function jsonAnswer(status: number, value: unknown, headers: OutgoingHttpHeaders = {}): HttpAnswer {
  return { status, headers: { 'content-type': 'application/json', ...headers }, body: Buffer.from(asText(value)) };
}

const refusals = {
  fail: jsonAnswer(500, { error: { message: 'The crash test made this call fail.' } }),
  throttle: jsonAnswer(429, { error: { message: 'The crash test refused this call.' } }, { 'retry-after': '1' }),
};

export const onlyReads = (method: string): boolean => ['GET', 'HEAD', 'OPTIONS'].includes(method);

/** Each call that a worker makes to `peer` is a step. If `answer` gives nothing, the connection ends. */
export function interceptCalls(
  peer: string,
  interceptor: Interceptor,
  answer: (call: HttpCall) => Promise<HttpAnswer | undefined>,
): RequestListener {
  return async (incoming, response) => {
    const { method = 'GET', url: path = '/', headers } = incoming;
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    const text = `${method} ${path} ${shorten(body.toString('utf8', 0, 400), 100)}`.trim();
    const normalized = `${method} ${withoutIds(path.replace(/\?.*/, ''))}`;
    let reply = undefined as HttpAnswer | undefined;
    interceptor.connected(peer);
    const passed = await interceptor.intercept(
      {
        wire: 'http',
        peer,
        prefix: `${peer}: `,
        mention: `\`${method} ${path}\` to ${peer}`,
        text,
        normalized,
        role: 'own',
      },
      async ({ refusal } = {}) => {
        reply = refusal ? refusals[refusal] : await answer({ method, path, headers, body });
        if (!reply) return undefined;
        const { status, hasKey } = reply;
        return { found: !refusal, durable: !onlyReads(method) && status < 400, result: String(status), hasKey };
      },
    );
    if (passed && reply) response.writeHead(reply.status, reply.headers).end(reply.body);
    else response.destroy();
  };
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
