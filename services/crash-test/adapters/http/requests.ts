import { createHmac } from 'node:crypto';
import type { RequestWork } from '../../definition/definition.ts';
import { asText, fillIn } from '../../definition/patterns.ts';
import { type HttpAnswer, type HttpCall, readBody } from './http.ts';

/** The answers to the requests that have a name, as later requests refer to them. */
export type NamedAnswers = Record<string, { status: number; headers: object; body: unknown; cookies: string }>;

export function describeAnswer(answer: HttpAnswer): NamedAnswers[string] {
  const cookies = [answer.headers['set-cookie'] ?? []].flat().map((cookie) => cookie.replace(/;.*/, ''));
  return { status: answer.status, headers: answer.headers, body: readBody(answer), cookies: cookies.join('; ') };
}

/** Fills in a request's placeholders, and signs it, at the moment of sending. Throws a `MissingValue` if it cannot. */
export function callFor({ method, path, headers, body, hmac }: RequestWork, answers: NamedAnswers): HttpCall {
  const values: Record<string, unknown> = { ...answers, now: Math.floor(Date.now() / 1_000) };
  const text = asText(fillIn(body, values));
  if (hmac) {
    const key = hmac.secret.startsWith('base64:')
      ? Buffer.from(hmac.secret.slice('base64:'.length), 'base64')
      : hmac.secret;
    const signed = asText(fillIn(hmac.of, { ...values, body: text }));
    values.hmac = createHmac(hmac.algorithm, key).update(signed).digest(hmac.encoding);
  }
  const type = typeof body === 'string' && !/^\s*[[{]/.test(body) ? 'text/plain' : 'application/json';
  const filled = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), asText(fillIn(value, values))]);
  return {
    method,
    path: asText(fillIn(path, values)).replace(/[^!-~]+/g, encodeURIComponent),
    headers: { ...(text && { 'content-type': type }), ...Object.fromEntries(filled) },
    body: Buffer.from(text),
  };
}
