import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { ApiError, Client, type ClientOptions, ConnectionError } from '../../shared/client/index.ts';

type Reaction = (response: ServerResponse) => unknown;

const json = (status: number, body: object): Reaction => {
  const type = status < 400 ? 'application/json' : 'application/problem+json';
  return (response) => response.writeHead(status, { 'content-type': type }).end(JSON.stringify(body));
};
const failure = (status: number) => json(status, { status, code: 'some-code', detail: 'Some detail.' });
const hangUp: Reaction = (response) => response.destroy();
const breakOff: Reaction = (response) => response.writeHead(202).write('{"id"', () => response.destroy());
const staySilent: Reaction = () => undefined;
const tenDollars = { from: 'A1', to: 'A2', amount: 10 };

/** Answers each request with the next reaction, and then keeps to the last. */
async function scripted(reactions: Reaction[], options: Partial<ClientOptions> = {}) {
  const requests: IncomingMessage[] = [];
  const server = createServer((request, response) =>
    (reactions[requests.push(request) - 1] ?? reactions.at(-1))?.(response),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { requests, client: new Client({ url, ...options }) };
}

test('repeats a transfer with the same key and token until it is answered', async () => {
  const { client, requests } = await scripted([failure(503), hangUp, breakOff, json(202, { id: 't' })], { token: 'x' });
  expect(await client.transfer(tenDollars)).toEqual({ id: 't', replayed: false });
  const sent = requests.map(({ headers }) => `${headers['idempotency-key']} ${headers.authorization}`);
  expect(sent).toEqual(Array(4).fill(sent[0]));
  expect(sent[0]).toMatch(/^"[0-9a-f]{24}" Bearer x$/);
  await client.transfer(tenDollars);
  expect(requests[4]?.headers['idempotency-key']).not.toBe(requests[0]?.headers['idempotency-key']);
});

test('does not repeat a request that was wrong, nor any fault', async () => {
  const { client, requests } = await scripted([failure(422), hangUp]);
  await expect(client.transfer(tenDollars)).rejects.toMatchObject({
    status: 422,
    code: 'some-code',
    message: 'Some detail.',
  });
  await expect(client.fault({ type: 'kill', node: 'A' })).rejects.toBeInstanceOf(ConnectionError);
  expect(requests).toHaveLength(2);
});

test('gives up with the last error', async () => {
  const { client } = await scripted([failure(503)], { retryForMs: 100 });
  await expect(client.state()).rejects.toBeInstanceOf(ApiError);
  const silent = await scripted([staySilent], { retryForMs: 0, timeoutMs: 50 });
  await expect(silent.client.state()).rejects.toThrow(/No answer .*timed out/);
});

test('stops when its signal is aborted', async () => {
  const stop = new AbortController();
  const { client } = await scripted([() => stop.abort(new Error('Enough'))], { signal: stop.signal });
  await expect(client.state()).rejects.toThrow('Enough');
});

test.each([200, 404])('says so when some other server answers %i', async (status) => {
  const { client } = await scripted([(response) => response.writeHead(status).end('<html>')]);
  await expect(client.state()).rejects.toThrow(/Is it a queuebank console\?/);
});

test('waits longer than one request may', async () => {
  const { client, requests } = await scripted([json(200, { status: 'pending' }), json(200, { status: 'settled' })]);
  expect(await client.getTransfer('a/b', { waitSeconds: 600 })).toEqual({ status: 'settled' });
  expect(requests.map(({ url }) => url)).toEqual(Array(2).fill('/v1/transfers/a%2Fb?wait=60'));
});
