import { once } from 'node:events';
import { type OutgoingHttpHeaders, request } from 'node:http';
import { type AddressInfo, connect, type Socket } from 'node:net';
import { json, text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { maxOpenStreams } from '../../services/console/live/open-streams.ts';
import { Client } from '../../shared/client/client.ts';
import { hasServerBinaries } from '../../shared/host/servers/binaries.ts';
import { bodyBudget } from '../../shared/http/body-budget.ts';
import { createServer } from '../../shared/http/server.ts';
import { limits } from '../../shared/model/limits.ts';
import { createLogger } from '../../shared/runtime/logger.ts';
import { cli, Program, patiently, temporaryFolder } from '../hosting/processes.ts';
import { call } from './http.ts';

const batchPath = '/v1/transfers/batch';
const transfer = { from: 'A1', to: 'A2', amount: '0.01' };
const times = <Item>(length: number, make: (index: number) => Item) =>
  Array.from({ length }, (_, index) => make(index));

/** Starts a chunked request, and leaves it open. */
function upload(url: string, start: string, headers: OutgoingHttpHeaders = {}) {
  const sent = request(url, { method: 'POST', headers: { 'content-type': 'application/json', ...headers } });
  onTestFinished(() => void sent.destroy());
  sent.on('error', () => {}).write(start);
  const answer = new Promise((resolve) => sent.once('response', (response) => resolve(json(response))));
  return { sent, answer };
}

function rawConnection(url: string, bytes: string) {
  const socket = connect(Number(new URL(url).port), '127.0.0.1');
  onTestFinished(() => void socket.destroy());
  socket.write(bytes);
  return socket;
}

describe('with 256 MB of heap for each process', () => {
  const folder = temporaryFolder();
  const urls = { console: '', 'clearing bank': '' };
  let up: Program;
  let client: Client;
  let keys = 0;
  const newKey = () => `key-${++keys}`;

  beforeAll(async () => {
    const options = ['--port', '0', '--data', folder.path, ...(hasServerBinaries() ? ['--servers'] : [])];
    const env = { ...process.env, NODE_OPTIONS: '--max-old-space-size=256' };
    up = new Program(process.execPath, [cli, 'up', ...options], { env });
    urls.console = await up.consoleUrl();
    client = new Client({ url: urls.console });
    urls['clearing bank'] = (await client.state()).nodes.find(({ kind }) => kind === 'clearing')?.url as string;
  });
  afterAll(async () => {
    await up.stop();
    folder.remove();
  });

  describe.each(['console', 'clearing bank'] as const)('at the %s', (door) => {
    const sendBatch = (raw: string | Buffer) => call(urls[door] + batchPath, { raw });
    const emptyBatch = async () => (await sendBatch('{"transfers":[]}')).status;

    test.each([{}, { 'transfer-encoding': 'chunked' }])('a body may be as large as its limit (%j)', async (headers) => {
      for (const [path, body, limit] of [
        ['/v1/transfers', transfer, limits.maxBodyBytes],
        [batchPath, { transfers: [] }, limits.maxBatchBodyBytes],
      ] as const) {
        const send = (bytes: number) =>
          call(urls[door] + path, { raw: JSON.stringify(body).padEnd(bytes), key: newKey(), headers });
        expect((await send(limit)).status).toBe(202);
        const refusal = await send(limit + 1);
        expect(refusal.body).toMatchObject({ status: 413, detail: `The body is larger than ${limit} bytes.` });
      }
    });

    test('a caller that reads only after sending still learns that its body was too large', async () => {
      const bytes = 2 * limits.maxBatchBodyBytes;
      const head = `POST ${batchPath} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n`;
      const socket = rawConnection(urls[door], `${head}Content-Length: ${bytes}\r\n\r\n${' '.repeat(bytes)}`);
      await once(socket, 'drain');
      expect(await text(socket)).toContain('too-large');
    });

    test('an id that is too long is not sent back', async () => {
      const answer = await sendBatch(JSON.stringify({ transfers: [{ ...transfer, id: 'x'.repeat(1_000_000) }] }));
      expect(answer.body.results).toMatchObject([{ id: null, error: { status: 400 } }]);
    });

    test('brackets count as values', async () => {
      const nested = JSON.stringify({ transfers: [times(20_000, () => [[[[[]]]]])] });
      expect((await sendBatch(nested)).body).toMatchObject({ status: 413, code: 'too-large' });
    });

    test('bodies that never end fill their budget, and small requests still pass', async () => {
      const uploads = times(limits.maxOpenBodyBytes / limits.maxBodyBytes + 1, () =>
        upload(`${urls[door]}/v1/transfers`, '{'),
      );
      expect(await Promise.race(uploads.map(({ answer }) => answer))).toMatchObject({ status: 503 });
      expect((await call(`${urls[door]}/v1/transfers`, { body: transfer, key: newKey() })).status).toBe(202);
      for (const { sent } of uploads) sent.destroy();
      const large = () => call(`${urls[door]}/v1/transfers`, { raw: '{}'.padEnd(limits.maxBodyBytes) });
      await expect.poll(async () => (await large()).status, patiently).toBe(400);
    });

    test('batches give their share back even if they were queued behind another request', async () => {
      const poll = `GET /v1/transfers/${await pendingTransfer()}?wait=60 HTTP/1.1\r\nHost: localhost\r\n\r\n`;
      const head = `POST ${batchPath} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n`;
      const sockets: Socket[] = [];
      const afterOneMore = () => {
        sockets.push(rawConnection(urls[door], `${poll}${head}Transfer-Encoding: chunked\r\n\r\n`));
        return emptyBatch();
      };
      await expect.poll(afterOneMore, patiently).toBe(503);
      for (const socket of sockets) socket.destroy();
      await expect.poll(emptyBatch, patiently).toBe(202);
    });
  });

  async function pendingTransfer() {
    await client.fault({ type: 'cut', node: 'A' });
    onTestFinished(async () => void (await client.fault({ type: 'heal', node: 'A' })));
    return (await client.transfer(transfer)).id;
  }

  test('a flood of small batches of bad items is answered or turned away', async () => {
    const raw = JSON.stringify({ transfers: [{ id: newKey(), ...transfer }, ...times(9_999, () => ({}))] });
    const answers = await Promise.all(times(40, () => call(urls['clearing bank'] + batchPath, { raw })));
    expect([202, 503]).toEqual(expect.arrayContaining([...new Set(answers.map(({ status }) => status))]));
  });

  test('long polls beyond the cap are turned away, and do not crowd out transfers', async () => {
    const url = `${urls.console}/v1/transfers/${await pendingTransfer()}?wait=60`;
    const polls = times(limits.maxForwardedRequests + 1, () => call(url));
    expect((await Promise.race(polls)).body).toMatchObject({
      status: 503,
      detail: 'Too many requests are waiting for C.',
    });
    expect((await call(`${urls.console}/v1/transfers`, { body: transfer, key: newKey() })).status).toBe(202);
    await client.fault({ type: 'heal', node: 'A' });
    const settled = (await Promise.all(polls)).filter(({ body }) => body.status === 'settled');
    expect(settled).toHaveLength(limits.maxForwardedRequests);
  });

  test('the clearing bank has a cap of its own on long polls, and those that hang up leave it', async () => {
    const path = `/v1/transfers/${await pendingTransfer()}?wait=`;
    const poll = `GET ${path}60 HTTP/1.1\r\nHost: localhost\r\n\r\n`;
    const sockets = times(8, () => rawConnection(urls['clearing bank'], poll.repeat(limits.maxWaitingPolls / 8)));
    const oneMore = async () => (await call(`${urls['clearing bank']}${path}0.001`)).status;
    // `oneMore` holds a place for a moment. A poll that is turned away meanwhile would leave that place free for good.
    const topUpAndAsk = () => {
      sockets.push(rawConnection(urls['clearing bank'], poll));
      return oneMore();
    };
    await expect.poll(topUpAndAsk, patiently).toBe(503);
    for (const socket of sockets) socket.destroy();
    await expect.poll(oneMore, { timeout: 30_000 }).toBe(200);
  });

  test('pages give their place back even if they shared a connection', async () => {
    const stream = 'GET /v1/live/stream HTTP/1.1\r\nHost: localhost\r\n\r\n';
    const sockets = times(maxOpenStreams / 2, () => rawConnection(urls.console, stream.repeat(2)));
    await Promise.all(sockets.map((socket) => once(socket, 'data')));
    const admitted = async () => `${await once(rawConnection(urls.console, stream), 'data')}`.includes('200 OK');
    expect(await admitted()).toBe(false);
    for (const socket of sockets) socket.destroy();
    for (let page = 0; page < maxOpenStreams; page++) await expect.poll(admitted, patiently).toBe(true);
  });

  test('after all of that no process has died, and the books balance', async () => {
    await expect.poll(async () => (await client.state()).idle, patiently).toBe(true);
    expect((await client.state()).nodes.filter(({ restarts }) => restarts > 0)).toEqual([]);
    expect(await client.audit()).toMatchObject({ ok: true, inFlight: '0.00' });
  });
});

describe('a request that cannot be read gets a problem, and loses its connection', () => {
  const head = 'POST / HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n';
  test.each([
    ['headers that never end', head, 408, 'too-slow'],
    ['a body that never ends', `${head}Content-Length: 9\r\n\r\n{`, 408, 'too-slow'],
    ['huge headers', `${head}Cookie: ${'x'.repeat(20_000)}\r\n\r\n`, 431, 'too-large'],
    ['another protocol', 'PING\r\n', 400, 'bad-request'],
  ])('%s', async (_name, bytes, status, code) => {
    const receiveWithinMs = status === 408 ? 100 : 60_000;
    const server = createServer({ host: '127.0.0.1', receiveWithinMs, log: createLogger('test', 'silent') });
    onTestFinished(() => server.close());
    await server.post('/', async () => ({})).listen({ host: '127.0.0.1', port: 0 });
    const { port } = server.server.address() as AddressInfo;
    const [headers, body = ''] = (await text(rawConnection(`http://localhost:${port}`, bytes))).split('\r\n\r\n');
    expect(headers).toMatch(new RegExp(`^HTTP/1.1 ${status} .*application/problem\\+json`, 's'));
    expect(JSON.parse(body)).toMatchObject({ status, code });
  });
});

test('wide text counts double, and counts until its handler ends even if the caller has hung up', async () => {
  const server = createServer({ host: '127.0.0.1', log: createLogger('test', 'silent') });
  onTestFinished(() => server.close());
  const held: { finish(answer: object): void; closed: Promise<unknown> }[] = [];
  server.post('/', { bodyLimit: 1_000, onRequest: bodyBudget(1_000) }, async ({ body }, reply) =>
    `${body}`.startsWith('€') ? new Promise((finish) => held.push({ finish, closed: once(reply.raw, 'close') })) : {},
  );
  const url = await server.listen({ host: '127.0.0.1', port: 0 });
  const status = async () => (await call(url, { body: 'x'.repeat(400) })).status;
  const { sent } = upload(url, JSON.stringify('€'.padEnd(400)));
  sent.end();
  const [handler] = await vi.waitUntil(() => held.length > 0 && held, patiently);
  sent.destroy();
  await handler?.closed;
  expect(await status()).toBe(503);
  handler?.finish({});
  await expect.poll(status, { timeout: 30_000 }).toBe(200);
});
