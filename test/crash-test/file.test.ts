import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { checkCrashTest, readCrashTestFile } from '../../services/crash-test/definition/read-definition.ts';
import { temporaryFolder } from '../hosting/processes.ts';

const folder = temporaryFolder();
afterAll(() => folder.remove());
writeFileSync(join(folder.path, 'schema.sql'), '');

function read(text) {
  writeFileSync(join(folder.path, 'test.yaml'), text);
  return readCrashTestFile(join(folder.path, 'test.yaml'));
}

const start = 'worker: node worker.js\nsetup: schema.sql\n';

test('three lines are a test, with every fault but wipe-broker', async () => {
  expect(await read(`${start}jobs: [{ queue: payments }]`)).toMatchObject({
    folder: folder.path,
    workers: { worker: 'node worker.js' },
    databases: { DATABASE_URL: [{ file: 'schema.sql' }] },
    work: [{ kind: 'job', queue: 'payments', data: {} }],
    faults: ['kill', 'duplicate', 'lost-answer', 'cut', 'error', 'reorder', 'rival', 'delay', 'sigterm', 'outage'],
    depth: 1,
  });
});

test('with no jobs, requests or send, the worker finds its own work', async () => {
  expect((await read(start)).work).toEqual([{ kind: 'own' }]);
});

test('an outside service is named by a variable or a host, in a list or in a mapping', async () => {
  const listed = await read(`${start}outside: [MAIL_URL, api.pay.test]`);
  expect(listed.outside).toEqual({
    MAIL_URL: { repeats: 0, answers: [] },
    'api.pay.test': { host: 'api.pay.test', repeats: 0, answers: [] },
  });
  expect((await read(`${start}outside:\n  MAIL_URL:\n  api.pay.test: {}`)).outside).toEqual(listed.outside);
  const { outside } = await read(`${start}outside: { A: { answers: { path: /a, body: { n: 1 } } } }`);
  expect(outside.A.answers).toMatchObject([{ status: 200, body: { n: 1 } }]);
});

test('data reaches the worker with the types that were typed', async () => {
  const { work } = await read(`${start}jobs:
  - queue: q
    data: &data { cents: 1000, id: "42", zip: 007, rate: -1.5, on: true, word: 'true', none: null, list: [1, "2", x] }
    options: { attempts: 5 }
  - { queue: q, data: { <<: *data, cents: 5 } }`);
  const data = {
    cents: 1000,
    id: '42',
    zip: '007',
    rate: -1.5,
    on: true,
    word: 'true',
    none: null,
    list: [1, '2', 'x'],
  };
  expect(work).toMatchObject([{ data, options: { attempts: 5 } }, { data: { ...data, cents: 5 } }]);
});

test('a lone item needs no list, and a file from Windows reads the same', async () => {
  const listed = await read(`${start}requests:\n  - { path: /a, body: { n: 1 } }\nfaults: [kill]\n`);
  expect(
    await read(
      `\ufeff${start}requests: { method: POST, path: /a, body: { n: 1 } }\nfaults: Kill\n`.replaceAll('\n', '\r\n'),
    ),
  ).toEqual(listed);
});

test.each([
  ['job: []', /:3: There is no key "job"\. Did you mean jobs\?/],
  ['order: any', /:3: order "any" must be one of same-end, any-end, as-listed/],
  ['port: 70000', /:3: port "70000" must be from 1 to 65535/],
  ['port: { api: 3000 }', /:3: There is no worker "api"/],
  ['outside:\n  MAIL_URL: { repeat: 1 }', /:4: There is no key "repeat"\. Did you mean repeats\?/],
  ['outside: [https://api.stripe.com]', /:3: .* must be the name of a variable, such as MAIL_URL, or of a host/],
  ['postgres: { port: 1 }', /:3: port .*is no setting of PostgreSQL that a test can change/],
  ['seed: rows.sql', /:3: There is no file "rows.sql"/],
  [
    'requests:\n  - { path: "/{{a.body.id}}" }\n  - { path: /, name: a }',
    /:4: .*uses the answer to "a", which must be listed before/,
  ],
  ['requests: { path: /, hmac: { secret: s } }', /:3: A signature needs both/],
  ['jobs:\n  - name: debit', /:4: queue is required/],
  ['jobs:\n  - queue: q\n    attempts: 5', /:5: There is no key "attempts"/],
  ['jobs: [{ queue: q, data: { cents: 1,000 } }]', /:3: JSON cannot hold "1,000" as a number/],
  ['jobs: [{ queue: q, data: { id: 9007199254740993 } }]', /:3: JSON cannot hold "9007199254740993"/],
  ['requests:\n  - path: debit', /:4: path "debit" must start with \//],
  ['requests:\n  - path: /a\n    worker: bank', /:5: There is no worker "bank"/],
  ['send: x\nfaults: [kill, rivals]', /:4: .*"rivals" must be one of .*Did you mean rival\?/],
  ['send: x\ndepth: 9', /:4: depth "9" must be from 1 to 3/],
  ['send: x\ntimeout: soon', /:4: timeout "soon" must be a number of seconds/],
  ['send: x\nenv:\n  DATABASE_URL: postgres://mine', /:5: The tester sets DATABASE_URL itself/],
  ['send: x\nexpect:\n  - sql: SELECT 1', /:5: rows is required/],
  ['send: x\nexpect:\n  - { sql: SELECT 1, rows: [], database: B }', /:5: There is no database "B"/],
])('a mistake gets its line and cause: %j', async (rest, message) => {
  await expect(read(start + rest)).rejects.toThrow(message);
});

test('a missing setup file is named, and a command in its place gets the right spelling', async () => {
  await expect(read('worker: x\nsend: x\nsetup: npm run migrate')).rejects.toThrow(
    /:3: There is no file .*\{run: COMMAND\}/,
  );
});

test('an object is held to the same rules', () => {
  expect(checkCrashTest({ worker: 'x', send: 'y', timeout: 2, env: { N: 1 } })).toMatchObject({
    timeoutMs: 2_000,
    env: { N: '1' },
  });
  expect(() => checkCrashTest({ worker: 'x', jobs: [{}] })).toThrow('queue is required.');
  expect(() => checkCrashTest({ worker: 'x', send: 'y', expects: [] })).toThrow('Did you mean expect?');
});
