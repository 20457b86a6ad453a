import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { crashTest, startServers } from '../../services/test-kit/index.ts';
import { openSandboxes } from '../../shared/host/sandbox/open-sandboxes.ts';
import { hasServerBinaries } from '../../shared/host/servers/binaries.ts';
import { temporaryFolder } from '../hosting/processes.ts';
import { queuebank, startCommand } from '../integration/support/command.ts';

// Each project here has a `.env` that leads to servers of this test, which stand for a developer's own.

const root = temporaryFolder();
afterAll(() => root.remove());

const isLinux = process.platform === 'linux';
const schema = resolve('test/crash-test/workers/schema.sql');
const request = { path: '/', body: { id: 'p1', cents: 1000 } };
const imports = `
  import * as parts from ${JSON.stringify(resolve('test/crash-test/workers/parts.js'))};
  import { createRequire } from 'node:module';
  const require = createRequire(${JSON.stringify(resolve('package.json'))});
  const query = (url, sql) => new (require('pg').Pool)({ connectionString: url, allowExitOnIdle: true }).query(sql);
  const pay = (payment) => parts.transaction((db) => parts.debitOnce(db, payment));`;

let projects = 0;
function project(variables, programs, test) {
  const folder = join(root.path, String(++projects), 'app');
  mkdirSync(folder, { recursive: true });
  const lines = Object.entries(variables).map(([name, value]) => `${name}="${value}"\r\n`);
  writeFileSync(join(folder, '.env'), lines.join(''));
  for (const [name, code] of Object.entries(programs)) writeFileSync(join(folder, `${name}.mjs`), imports + code);
  const file = join(folder, 'test.yaml');
  const worker = 'node --env-file=.env worker.mjs';
  writeFileSync(file, JSON.stringify({ worker, setup: schema, faults: ['duplicate'], timeout: 5, ...test }));
  return file;
}

describe.skipIf(!hasServerBinaries() || !isLinux).concurrent("a developer's own servers", () => {
  let servers: Awaited<ReturnType<typeof startServers>>;
  let database: pg.Pool;
  let mailUrl: string;
  const socketPath = join(root.path, 'mail.sock');
  let connections = 0;
  const mail = [createServer(), createServer()].map((server) => server.on('connection', () => connections++));

  beforeAll(async () => {
    servers = await startServers('servers');
    database = new pg.Pool({ connectionString: servers.postgres.url });
    await database.query('CREATE TABLE audit (line text); CREATE TABLE wallets AS SELECT 10000 AS cents');
    await Promise.all([
      once(mail[0].listen(0, '127.0.0.1'), 'listening'),
      once(mail[1].listen(socketPath), 'listening'),
    ]);
    mailUrl = `http://localhost:${mail[0].address().port}/send`;
  });
  afterAll(async () => {
    for (const server of mail) server.close();
    await database.end();
    await servers.dispose();
  });

  const mailing = `parts.serve(async (payment) => {
    await pay(payment);
    await query(process.env.AUDIT_URL, "INSERT INTO audit VALUES ('paid')").catch(() => {});
    await fetch(process.env.MAIL_URL, { method: 'POST' }).catch(() => {});
  })`;

  test('get no rows and no mails, and the test is undecided', async () => {
    const variables = { AUDIT_URL: servers.postgres.url, MAIL_URL: mailUrl };
    const { status, stdout } = await queuebank(
      'crash-test',
      project(variables, { worker: mailing }, { requests: request }),
    );
    expect(stdout).toContain('AUDIT_URL (.env)');
    expect(stdout).toContain('"outside: [MAIL_URL]"');
    expect(stdout).toMatch(/^Undecided/m);
    expect(stdout).not.toContain(new URL(servers.postgres.url).password);
    expect(status).toBe(3);
    expect((await database.query('TABLE audit')).rows).toEqual([]);
    expect(connections).toBe(0);
  });

  test('can be disregarded, by variable or by address', async () => {
    const variables = { AUDIT_URL: servers.postgres.url, MAIL_URL: mailUrl };
    const disregard = ['AUDIT_URL', `127.0.0.1:${new URL(mailUrl).port}`];
    const result = await crashTest(project(variables, { worker: mailing }, { requests: request, disregard }));
    expect(result).toMatchObject({ verdict: 'passed', ok: true, blocked: [] });
    expect(connections).toBe(0);
  });

  test('keep their waiting jobs, and the suggested line puts the queue under test', async () => {
    const connection = new Redis(servers.redis.url);
    const queue = new Queue('payments', { connection });
    await queue.addBulk(Array.from({ length: 50 }, () => ({ name: 'debit', data: request.body })));
    const worker = `new (require('bullmq').Worker)('payments', ({ data }) => pay(data), { connection: { url: process.env.QUEUE_URL } }).on('error', () => {})`;
    const jobs = { queue: 'payments', data: request.body };
    const withEnv = (env) => crashTest(project({ QUEUE_URL: servers.redis.url }, { worker }, { jobs, env }));

    const result = await withEnv({});
    expect(result).toMatchObject({ verdict: 'undecided', ok: false, blocked: [{ variables: ['QUEUE_URL'] }] });
    expect(result.open[0].decide).toContain('env: { QUEUE_URL: $REDIS_URL }');
    expect(await withEnv({ QUEUE_URL: '$REDIS_URL' })).toMatchObject({ verdict: 'passed' });
    expect(await queue.getWaitingCount()).toBe(50);
    await queue.close();
    connection.disconnect();
  });

  test.each([
    ['setup', { setup: [schema, { run: 'node --env-file=.env drop.mjs' }], requests: request }],
    ['send', { send: 'node --env-file=.env drop.mjs' }],
    ['afterKill', { afterKill: 'node --env-file=.env drop.mjs', requests: request, faults: ['kill'] }],
  ])('keep a table that %s would drop', async (_command, test) => {
    const programs = { worker: 'parts.serve(pay)', drop: `await query(process.env.DIRECT_URL, 'DROP TABLE audit')` };
    const result = await crashTest(project({ DIRECT_URL: servers.postgres.url }, programs, test));
    expect(result).toMatchObject({ verdict: 'undecided', blocked: [{ variables: ['DIRECT_URL'] }] });
    expect((await database.query('TABLE audit')).rows).toEqual([]);
  });

  test('keep their balances when the file has no setup', async () => {
    const worker = `parts.serve(async (payment) => {
      await query(process.env.DB, 'UPDATE wallets SET cents = cents - 1000').catch(() => {});
      await parts.charge(payment, payment.id);
    })`;
    const test = { setup: undefined, outside: 'PROVIDER_URL', requests: request };
    const result = await crashTest(project({ DB: servers.postgres.url }, { worker }, test));
    expect(result).toMatchObject({ verdict: 'undecided', blocked: [{ variables: ['DB'] }] });
    expect((await database.query('TABLE wallets')).rows).toEqual([{ cents: 10000 }]);
  });

  test('are not reached by a port, a Unix socket or a name that stands in the code', async () => {
    const { port } = new URL(mailUrl);
    const worker = `parts.serve(async (payment) => {
      await pay(payment);
      for (const target of [{ port: ${port} }, { path: ${JSON.stringify(socketPath)} }, { host: 'mail.invalid', port: ${port} }])
        await new Promise((done) => require('node:net').connect(target).on('error', () => {}).on('close', done).resume());
    })`;
    const { blocked } = await crashTest(project({}, { worker }, { requests: request }));
    expect(blocked.map(({ address }) => address)).toEqual([socketPath, `localhost:${port}`, 'mail.invalid']);
    expect(connections).toBe(0);
  });
});

describe.skipIf(!isLinux)('Unix sockets that come and go', () => {
  test('do not stop a sandbox, and no file is left in their place', async () => {
    const folder = join(root.path, 'brief');
    mkdirSync(folder);
    const sandboxes = await openSandboxes({ recordsAttempts: true, paths: [] });
    for (let round = 0; round < 5; round++) {
      const server = createServer();
      await once(server.listen(join(folder, `${round}.sock`)), 'listening');
      const opening = sandboxes.open();
      setTimeout(() => server.close(), 25 * round);
      await Promise.all([opening, once(server, 'close')]);
    }
    await sandboxes.close();
    expect(readdirSync(folder)).toEqual([]);
  });

  test('are hidden each time that their server has started again', async () => {
    const path = join(root.path, 'a name with spaces.sock');
    const sandboxes = await openSandboxes({ recordsAttempts: true, paths: [] });
    let connections = 0;
    for (let start = 0; start < 2; start++) {
      const server = createServer().on('connection', () => connections++);
      await once(server.listen(path), 'listening');
      const sandbox = await sandboxes.open();
      const script = `require('node:net').connect(process.argv[1]).resume()`;
      const [file, ...args] = sandbox.enter([process.execPath, '-e', script, path], '/');
      await promisify(execFile)(file, args);
      sandbox.release();
      await once(server.close(), 'close');
    }
    expect(await sandboxes.blocked()).toEqual([path]);
    expect(connections).toBe(0);
    await sandboxes.close();
  });
});

describe.skipIf(!hasServerBinaries() || !isLinux)('where the sandbox is broken', () => {
  const withProgram = (name, script, ...args) => {
    const bin = join(root.path, `bin-${++projects}`);
    mkdirSync(bin);
    writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    const env = { PATH: bin + delimiter + process.env.PATH };
    return startCommand(['crash-test', 'examples/wallet/wallet.yaml', '--faults=duplicate', ...args], env).ended;
  };
  const refusing = 'echo "bwrap: setting up uid map: Permission denied" >&2; exit 1';

  test('nothing runs, and the refusal offers --unconfined, which does run', async () => {
    const { status, stderr } = await withProgram('bwrap', refusing);
    expect(stderr).toMatch(/No sandbox can be made here: bwrap: setting up uid map.*--unconfined/);
    expect(status).toBe(2);
    expect(await withProgram('bwrap', refusing, '--unconfined')).toMatchObject({ status: 0 });
  });

  test('one that lets a connection out is noticed at the start', async () => {
    const staysOutside = 'while [ "$1" != /bin/sh ]; do shift; done; exec "$@"';
    const { status, stderr } = await withProgram('nsenter', staysOutside);
    expect(stderr).toContain('a listener outside it could be reached');
    expect(status).toBe(2);
  });
});
