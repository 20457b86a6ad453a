import { once } from 'node:events';
import { request } from 'node:http';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { auditView } from '../../shared/api/audit.ts';
import { problem } from '../../shared/api/problem.ts';
import { timelineView } from '../../shared/api/timeline.ts';
import { limits } from '../../shared/model/limits.ts';
import { type Answer, type Call, call } from './http.ts';
import { patiently, type Served, serve } from './served.ts';

let network: Served;
beforeAll(async () => {
  network = await serve();
});
afterAll(() => network?.close());

const post = (key: string | undefined, body: unknown) => network.call('/v1/transfers', { key, body });
const tenDollars = { from: 'A1', to: 'A2', amount: 10 };

let accountCount = 0;
async function open(bank: string, balance: number, overdraft = false) {
  return (await network.client.openAccount({ id: `${bank}-${++accountCount}`, bank, balance, overdraft })).id;
}

async function written() {
  await network.settle();
  return (await network.client.audit()).checked;
}

function expectProblem(answer: Answer, status: number, detail: RegExp) {
  expect([answer.status, answer.body.detail]).toEqual([status, expect.stringMatching(detail)]);
  expect(answer.headers['content-type']).toMatch(/^application\/problem\+json/);
  expect(problem.parse(answer.body).status).toBe(status);
}

describe('idempotency', () => {
  test('200 from alice to bob as txn_001, twice, leaves 800 and 700', async () => {
    const first = await post('txn_001', { from: 'alice', to: 'bob', amount: 200 });
    const second = await post('txn_001', { from: 'alice', to: 'bob', amount: 200 });
    expect([first.status, first.body]).toMatchObject([202, { id: 'txn_001', status: 'settled', route: 'local' }]);
    expect(first.headers['idempotent-replayed']).toBeUndefined();
    expect([second.status, second.text, second.headers['idempotent-replayed']]).toEqual([202, first.text, 'true']);
    expect([await network.balance('alice'), await network.balance('bob')]).toEqual(['800.00', '700.00']);
  });

  test('the same meaning gets the first answer again, even after settling', async () => {
    const first = await post('same', tenDollars);
    const before = await written();
    for (const [key, body] of [
      ['same', { amount: '10.00', to: 'A2', from: 'A1' }],
      ['same', { ...tenDollars, route: 'direct' }],
      ['"same"', tenDollars],
    ] as const) {
      const again = await post(key, body);
      expect([again.status, again.text, again.headers['idempotent-replayed']]).toEqual([202, first.text, 'true']);
    }
    expect(await written()).toEqual(before);
  });

  test.each([{ amount: 11 }, { to: 'bob' }, { route: 'holding' }, { memo: 'other' }])(
    '%o is another meaning',
    async (change) => {
      await post('taken', tenDollars);
      expectProblem(await post('taken', { ...tenDollars, ...change }), 422, /key/i);
    },
  );

  test('a refusal is remembered after the funds arrive', async () => {
    const payer = await open('C', 1);
    const first = await post('poor', { from: payer, to: 'bob', amount: 5 });
    expect([first.status, first.body]).toMatchObject([202, { status: 'refused', reason: 'insufficient-funds' }]);
    await post('top-up', { from: 'bob', to: payer, amount: 50 });
    expect((await post('poor', { from: payer, to: 'bob', amount: 5 })).text).toBe(first.text);
    expect(await network.balance(payer)).toBe('51.00');
  });

  test('concurrent duplicates get the one answer', async () => {
    const payer = await open('A', 100, true);
    const answers = await Promise.all(Array.from({ length: 30 }, () => post('race', { ...tenDollars, from: payer })));
    expect(new Set(answers.map(({ status, text }) => `${status} ${text}`)).size).toBe(1);
    expect(answers.filter(({ headers }) => !headers['idempotent-replayed'])).toHaveLength(1);
    await network.settle();
    expect(await network.balance(payer)).toBe('90.00');
  });

  test.each([undefined, '', '""', 'k'.repeat(256), 'caf\xe9', 'a\tb'])('the key %j is refused', async (key) => {
    expectProblem(await post(key, tenDollars), 400, /Idempotency-Key/);
  });

  test.each([
    'k'.repeat(255),
    '%'.repeat(255),
    ' a/b?c#d "e" \\ ',
    "'; DROP TABLE transfers; --",
    'batch',
    '__proto__',
  ])('the key %j is an id like any other', async (id) => {
    expect(await network.client.transfer({ id, ...tenDollars })).toMatchObject({ id, replayed: false });
    expect(await network.client.getTransfer(id, { waitSeconds: 60 })).toMatchObject({ id, status: 'settled' });
    expect((await network.client.timeline(id)).steps).toHaveLength(3);
  });

  test('the clearing bank answers directly, and shares its keys with the console', async () => {
    const clearing = (await network.client.state()).nodes.find(({ id }) => id === 'C');
    const direct = await call(`${clearing?.url}/v1/transfers`, { key: 'side-door', body: tenDollars });
    expect([direct.status, direct.text]).toEqual([202, (await post('side-door', tenDollars)).text]);
  });

  test('a withdrawal is paid once', async () => {
    const account = await open('A', 100, true);
    const withdraw = (key: string | undefined, amount: number) =>
      network.call('/v1/atms/ATM1/withdrawals', { key, body: { account, amount } });
    const [first, second] = await Promise.all([withdraw('cash', 30), withdraw('cash', 30)]);
    expect([first.status, first.body]).toMatchObject([200, { id: 'cash', status: 'dispensed' }]);
    expect(second.text).toBe(first.text);
    expect((await withdraw('cash', 30)).headers['idempotent-replayed']).toBe('true');
    expectProblem(await withdraw('cash', 31), 422, /key/i);
    expectProblem(await withdraw(undefined, 30), 400, /Idempotency-Key/);
    await network.settle();
    expect(await network.balance(account)).toBe('70.00');
  });
});

describe('input', () => {
  test('amounts are exact', async () => {
    const payee = await open('C', 0);
    for (const amount of [10.7, 0.29, 19.99, '0.5']) await post(`exact-${amount}`, { from: 'bob', to: payee, amount });
    const { entries } = await network.client.statement(payee);
    expect(entries.map(({ amount }) => amount)).toEqual(['10.70', '0.29', '19.99', '0.50']);
  });

  test('a bad request names its cause, writes nothing and leaves its key free', async () => {
    const before = await written();
    const changes: [object, number, RegExp][] = [
      [{ amount: 1.005 }, 400, /amount .*two decimals/],
      [{ amount: -5 }, 400, /amount .*negative/],
      [{ amount: 0 }, 400, /amount .*at least 0.01/],
      [{ amount: '' }, 400, /amount .*plain decimal/],
      [{ amount: null }, 400, /amount .*string or a number/],
      [{ amount: undefined }, 400, /amount is required/],
      [{ amount: '1000000000.01' }, 400, /amount .*at most 1000000000.00/],
      [{ amount: 1e21 }, 400, /amount is too large/],
      [{ memo: 'a\0b' }, 400, /memo .*NUL/],
      [{ memo: '\ud800' }, 400, /memo .*well-formed/],
      [{ memo: 'm'.repeat(501) }, 400, /memo .*500/],
      [{ route: 'fast' }, 400, /route must be/],
      [{ ammount: 1 }, 400, /Did you mean amount\?/],
      [{ to: 'alcie' }, 422, /no account alcie. Did you mean alice\?/],
      [{ to: 'A3' }, 422, /holding/],
      [{ from: 'A4' }, 422, /holding/],
      [{ to: 'A:income' }, 422, /internal/],
      [{ to: 'A1' }, 422, /itself/],
      [{ from: 'alice', route: 'direct' }, 422, /no overdraft/],
    ];
    for (const [change, status, detail] of changes) {
      expectProblem(await post('still-free', { ...tenDollars, ...change }), status, detail);
    }
    const bodies: [Call, number, RegExp][] = [
      [{ raw: '{"from":' }, 400, /not valid JSON/],
      [{ raw: Buffer.from('{"from":"\xff"}', 'latin1') }, 400, /UTF-8/],
      [{ raw: '[]' }, 400, /JSON object/],
      [{ raw: '' }, 400, /JSON object/],
      [{ method: 'POST' }, 400, /JSON object/],
      [{ raw: 'from=A1', headers: { 'content-type': 'application/x-www-form-urlencoded' } }, 415, /Send JSON/],
      [{ raw: '['.repeat(60_000) }, 400, /nested/],
      [{ body: { ...tenDollars, memo: 'm'.repeat(70_000) } }, 413, /larger than 65536/],
    ];
    for (const [details, status, detail] of bodies) {
      expectProblem(await network.call('/v1/transfers', { key: 'still-free', ...details }), status, detail);
    }
    expect(await written()).toEqual(before);
    expect(await network.client.transfer({ id: 'still-free', ...tenDollars })).toMatchObject({ replayed: false });
  });

  test('the largest amount and the longest memo are taken', async () => {
    const largest = { from: await open('A', 0, true), to: 'A2', amount: '1000000000.00', memo: '💸'.repeat(500) };
    await post('largest', largest);
    expect(await network.client.getTransfer('largest', { waitSeconds: 60 })).toMatchObject({
      ...largest,
      status: 'settled',
    });
  });

  test('a memo with NUL fails alone, among single requests and in a batch', async () => {
    const from = await open('A', 100, true);
    const transfers = ['a', 'b\0', 'c'].map((memo) => ({ from, to: 'A2', amount: 1, memo }));
    const singles = await Promise.all(transfers.map((body, index) => post(`nul-${index}`, body)));
    expect(singles.map(({ status }) => status)).toEqual([202, 400, 202]);
    const { results } = await network.client.batch(transfers.map((body, index) => ({ id: `nuls-${index}`, ...body })));
    expect(results).toMatchObject([
      { status: 'pending' },
      { id: 'nuls-1', error: { status: 400 } },
      { status: 'pending' },
    ]);
    await network.settle();
    expect(await network.balance(from)).toBe('96.00');
  });

  test('later items of a batch see earlier ones', async () => {
    const item = { from: await open('C', 10), to: 'bob', amount: 6 };
    const transfers = [
      { id: 'b1', ...item },
      { id: 'b1', ...item },
      { id: 'b1', ...item, amount: 1 },
      { id: 'b2', ...item },
      null,
    ];
    const { status, body } = await network.call('/v1/transfers/batch', { body: { transfers } });
    expect([status, body.results]).toMatchObject([
      202,
      [
        { id: 'b1', status: 'settled' },
        { id: 'b1', status: 'settled', replayed: true },
        { id: 'b1', error: { code: 'key-reused' } },
        { id: 'b2', status: 'refused' },
        { id: null, error: { status: 400 } },
      ],
    ]);
  });

  test('a batch takes 10,000 transfers and no more', async () => {
    const from = await open('A', 100, true);
    const transfers = Array.from({ length: 10_001 }, (_, index) => ({
      id: `bulk-${index}`,
      from,
      to: 'A2',
      amount: 0.01,
    }));
    const path = '/v1/transfers/batch';
    expectProblem(await network.call(path, { body: { transfers } }), 400, /at most 10000/);
    expectProblem(await network.call(path, { raw: `{"transfers":[${'0,'.repeat(1e6)}0]}` }), 413, /too many/);
    // The declared length is enough: the answer comes though the body never does.
    const declared = { raw: '{', headers: { 'content-length': 17 * 1024 * 1024 } };
    expectProblem(await network.call(path, declared), 413, /larger than/);
    expect((await network.client.batch(transfers.slice(1))).results).toHaveLength(10_000);
    await network.settle();
    expect(await network.balance(from)).toBe('0.00');
    expect((await network.client.timeline('bulk-7777')).steps).toHaveLength(3);
  });

  test('the console turns batches away while it holds too many, and takes them again later', async () => {
    const path = '/v1/transfers/batch';
    const headers = { 'content-type': 'application/json', 'content-length': limits.maxBatchBodyBytes };
    const slowUploads = Array.from({ length: limits.maxOpenBatchBytes / limits.maxBatchBodyBytes + 1 }, () => {
      const upload = request(network.url + path, { method: 'POST', headers, agent: false }).on('error', () => {});
      upload.write('{');
      return upload;
    });
    const emptyBatch = async () => (await network.call(path, { body: { transfers: [] } })).status;
    const [turnedAway] = await Promise.any(slowUploads.map((upload) => once(upload, 'response')));
    expect([turnedAway.statusCode, await emptyBatch()]).toEqual([503, 503]);
    for (const upload of slowUploads) upload.destroy();
    await expect.poll(emptyBatch, patiently).toBe(202);
  });

  test.each<[string, Call, number, RegExp]>([
    ['/v1/accounts/alcie', {}, 404, /Did you mean alice\?/],
    ['/v1/accounts/bbo/entries', {}, 404, /Did you mean bob\?/],
    ['/v1/accounts/alcie/close', { method: 'POST' }, 404, /Did you mean alice\?/],
    ['/v1/accounts/A3/close', { method: 'POST' }, 422, /holding/],
    ['/v1/accounts/a%00', {}, 400, /id must be/],
    ['/v1/accounts/%zz', {}, 400, /url/],
    ['/v1/accounts/A1/entries?limit=1001', {}, 400, /limit/],
    ['/v1/accounts/A1/entries?after=x', {}, 400, /after/],
    ['/v1/accounts?bank=b', {}, 422, /Did you mean B\?/],
    ['/v1/accounts', { body: { id: 'x', bank: 'Z', balance: 1 } }, 422, /no bank Z/],
    ['/v1/transfers/nothing?wait=60', {}, 404, /no transfer/],
    ['/v1/transfers/nothing?wait=soon', {}, 400, /wait/],
    ['/v1/transfers/nothing/timeline', {}, 404, /no transfer/],
    ['/v1/transfers/%00/timeline', {}, 400, /printable/],
    ['/v1/atms/atm1/withdrawals', { key: 'k', body: { account: 'A1', amount: 1 } }, 404, /Did you mean ATM1\?/],
    ['/v1/atms/ATM1/withdrawals', { key: 'k', body: { account: 'alcie', amount: 1 } }, 422, /Did you mean alice\?/],
    ['/v1/faults', { body: { type: 'kill', node: 'ATM11' } }, 422, /Did you mean ATM1\?/],
    ['/v1/faults', { body: { type: 'kil', node: 'A' } }, 400, /Did you mean kill\?$/],
    ['/v1/faults', { body: { type: 'kill', node: 'A', nod: 'B' } }, 400, /Did you mean node\?$/],
    [
      '/v1/faults',
      { body: { type: 'crash-at', node: 'A', point: 'apply:after-comit' } },
      400,
      /mean apply:after-commit\?$/,
    ],
    ['/v1/faults', { body: { type: 'drop', queue: 'q1', rate: 1 } }, 422, /Did you mean Q1\?/],
    ['/v1/faults', { body: { type: 'drop', queue: 'Q1', rate: 2 } }, 400, /rate .*0 to 1/],
    ['/v1/nothing', {}, 404, /no route/],
  ])('%s %j', async (path, details, status, detail) => {
    expectProblem(await network.call(path, details), status, detail);
  });
});

describe('accounts', () => {
  test('opening and closing are safe to repeat', async () => {
    const body = { id: 'carol', bank: 'B', balance: 40 };
    const carol = { ...body, balance: '40.00', overdraft: false, closed: false };
    for (const _ of [1, 2])
      expect(await network.call('/v1/accounts', { body })).toMatchObject({ status: 201, body: carol });
    expect(await network.client.account('carol')).toEqual(carol);
    expectProblem(await network.call('/v1/accounts', { body: { ...body, bank: 'A' } }), 409, /taken/);
    for (const details of [{ method: 'POST' }, { body: {} }, { raw: '' }]) {
      expect(await network.call('/v1/accounts/carol/close', details)).toMatchObject({
        status: 200,
        body: { closed: true },
      });
    }
    expect(await network.client.account('carol')).toEqual({ ...carol, closed: true });
  });

  test.each(['oldest', 'newest'] as const)(
    'a statement pages from the %s entry, with running balances',
    async (order) => {
      const to = await open('B', 100);
      await network.client.batch(
        [1, 2, 3, 4, 5, 6].map((amount) => ({ id: `${to}/${amount}`, from: 'A1', to, amount })),
      );
      await network.settle();
      const pages: string[][] = [];
      for (let after: number | null | undefined; after !== null; ) {
        const page = await network.client.statement(to, { limit: 2, order, after });
        pages.push(page.entries.map(({ balance }) => balance));
        after = page.next;
      }
      const balances = ['101.00', '103.00', '106.00', '110.00', '115.00', '121.00'];
      expect([pages.length, pages.flat()]).toEqual([3, order === 'oldest' ? balances : balances.toReversed()]);
    },
  );

  test('the list pages in order of id, and leaves out internal accounts unless asked', async () => {
    const { accounts, next } = await network.client.accounts();
    const first = await network.client.accounts({ limit: 3 });
    const rest = await network.client.accounts({ after: first.next ?? '' });
    expect([[...first.accounts, ...rest.accounts], next]).toEqual([accounts, null]);
    expect(accounts.map(({ id }) => id)).not.toContain('A3');
    const atC = (await network.client.accounts({ bank: 'C', internal: true })).accounts;
    expect(atC.every(({ bank }) => bank === 'C')).toBe(true);
    expect(atC.find(({ id }) => id === 'A3')).toMatchObject({ balance: '0.00', internal: true });
  });
});

describe('timelines', () => {
  // Each row: the payer's bank, the payee's, what is special, the outcome, and the transactions.
  test.each([
    ['C', 'C', '', 'settled', 'C accepted'],
    ['C', 'C', 'poor', 'refused', 'C refused'],
    ['A', 'B', 'overdraft', 'settled', 'C accepted, A debited, B credited'],
    ['A', 'A', 'overdraft', 'settled', 'C accepted, A debited, A credited'],
    ['A', 'C', 'overdraft', 'settled', 'C accepted, A debited'],
    ['C', 'B', 'overdraft', 'settled', 'C accepted, B credited'],
    ['A', 'B', 'overdraft closed', 'returned', 'C accepted, A debited, B bounced, C bounced, A refunded'],
    ['A', 'C', 'overdraft closed', 'returned', 'C accepted, A debited, A refunded'],
    ['C', 'B', 'overdraft closed', 'returned', 'C accepted, B bounced, C bounced'],
    ['A', 'B', '', 'settled', 'C accepted, A debited, C confirmed, C released, B credited'],
    ['A', 'C', '', 'settled', 'C accepted, A debited, C confirmed, C released'],
    ['C', 'B', '', 'settled', 'C accepted, C released, B credited'],
    ['C', 'B', 'poor', 'refused', 'C refused'],
    ['A', 'B', 'poor', 'refused', 'C accepted, A refused, C refused'],
    [
      'A',
      'B',
      'closed',
      'returned',
      'C accepted, A debited, C confirmed, C released, B bounced, C bounced, A refunded',
    ],
    ['A', 'C', 'closed', 'returned', 'C accepted, A debited, C confirmed, C released, A refunded'],
  ])('%s to %s %s: %s', async (payerBank, payeeBank, traits, status, expected) => {
    const from = await open(payerBank, traits.includes('poor') ? 1 : 50, traits.includes('overdraft'));
    const to = await open(payeeBank, 0);
    if (traits.includes('closed')) await network.client.closeAccount(to);
    const { id } = await network.client.transfer({ from, to, amount: 7 });
    await network.settle();

    const { transfer, steps, waiting } = timelineView.parse(await network.client.timeline(id));
    expect([transfer.status, waiting]).toEqual([status, []]);
    const told = steps.map(({ node, action }) => `${node} ${action}`);
    // The legs of a direct transfer race.
    if (transfer.route === 'direct') expect(told.toSorted()).toEqual(expected.split(', ').toSorted());
    else expect(told.join(', ')).toBe(expected);

    // The steps must account for exactly the entries that the ledgers hold, at the right nodes.
    const entries = [];
    for (const account of [from, to, 'A3', 'A4']) {
      const { bank } = await network.client.account(account);
      const statement = await network.client.statement(account, { order: 'newest' });
      entries.push(
        ...statement.entries
          .filter(({ reference }) => reference === id)
          .map(({ amount }) => `${bank} ${account} ${amount}`),
      );
    }
    const postings = steps.flatMap(({ node, postings }) =>
      postings.map(({ account, amount }) => `${node} ${account} ${amount}`),
    );
    expect(postings.toSorted()).toEqual(entries.toSorted());
  });
});

describe('guards', () => {
  test.each(['http://other.example', 'null', 'http://127.0.0.1:1'])('a page at %s cannot write', async (origin) => {
    const headers = { origin };
    expectProblem(await network.call('/v1/transfers', { key: 'foreign', body: tenDollars, headers }), 403, /origin/);
    expectProblem(await network.call('/v1/faults', { body: { type: 'stop', node: 'A' }, headers }), 403, /origin/);
    expectProblem(await network.call('/v1/accounts/A1/close', { method: 'POST', headers }), 403, /origin/);
    const read = await network.call('/v1/state', { headers });
    expect(read.headers['access-control-allow-origin']).toBeUndefined();
    expect(read.body.nodes[0]).toMatchObject({ id: 'A', up: true });
    expect((await network.call('/v1/transfers/foreign')).status).toBe(404);
  });

  test("the console's own page can write", async () => {
    const headers = { origin: network.url };
    expect((await network.call('/v1/transfers', { key: 'own', body: tenDollars, headers })).status).toBe(202);
  });

  test.each(['other.example', '127.0.0.1.other.example'])('the host name %s reads nothing', async (host) => {
    const { nodes } = await network.client.state();
    for (const url of [network.url, ...nodes.map((node) => node.url)]) {
      expectProblem(await call(`${url}/v1/accounts/A1`, { headers: { host } }), 403, /localhost/);
    }
  });
});

test('the OpenAPI document describes requests, answers and errors', async () => {
  const { openapi, paths } = (await network.call('/openapi.json')).body;
  expect(openapi).toBe('3.1.0');
  expect(Object.keys(paths)).toEqual(
    expect.arrayContaining([
      '/v1/transfers/batch',
      '/v1/atms/{id}/withdrawals',
      '/v1/state',
      '/v1/audit',
      '/v1/faults',
    ]),
  );
  const { parameters, requestBody, responses } = paths['/v1/transfers'].post;
  expect(parameters).toMatchObject([{ in: 'header', name: 'idempotency-key', required: true }]);
  expect(requestBody.content['application/json'].schema.required).toEqual(['from', 'to', 'amount']);
  expect(responses['202'].content['application/json'].schema.properties.status.enum).toContain('settled');
  expect(Object.keys(responses['4XX'].content)).toEqual(['application/problem+json']);
  const batch = paths['/v1/transfers/batch'].post.requestBody.content['application/json'].schema;
  expect(batch.properties.transfers.items.required).toEqual(['id', 'from', 'to', 'amount']);
});

test('after all of that the books balance, and the streamed audit agrees', async () => {
  await network.settle();
  const report = auditView.parse((await network.call('/v1/audit')).body);
  expect(report).toMatchObject({ ok: true, violations: [], inFlight: '0.00' });
  const shares: number[] = [];
  expect(await network.client.audit({ onProgress: ({ done, total }) => shares.push(done / total) })).toEqual(report);
  expect(shares.at(-1)).toBe(1);
});
