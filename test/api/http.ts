import { type OutgoingHttpHeaders, request } from 'node:http';
import { text } from 'node:stream/consumers';

export interface Call {
  method?: string;
  key?: string;
  /** Sent as JSON. */
  body?: unknown;
  /** Sent as it is. */
  raw?: string | Buffer;
  headers?: OutgoingHttpHeaders;
}

export interface Answer {
  status: number;
  headers: Record<string, unknown>;
  text: string;
  // biome-ignore lint/suspicious/noExplicitAny: the tests check its shape
  body: any;
}

/** One plain request with no retries. Unlike fetch, it can set Host and Origin. */
export function call(url: string, { method, key, body, raw, headers }: Call = {}): Promise<Answer> {
  const payload = raw ?? (body === undefined ? undefined : JSON.stringify(body));
  const options = {
    method: method ?? (payload === undefined ? 'GET' : 'POST'),
    headers: {
      ...(payload !== undefined && { 'content-type': 'application/json' }),
      ...(key !== undefined && { 'idempotency-key': key }),
      ...headers,
    },
  };
  return new Promise((resolve, reject) => {
    request(url, options, async (response) => {
      const content = await text(response);
      const json = /[/+]json/.test(response.headers['content-type'] ?? '') && content !== '';
      const { statusCode: status = 0, headers: received } = response;
      resolve({ status, headers: received, text: content, body: json ? JSON.parse(content) : undefined });
    })
      .on('error', reject)
      .end(payload);
  });
}
