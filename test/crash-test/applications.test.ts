import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readCrashTestFile } from '../../services/crash-test/definition/read-definition.ts';
import { nameOf } from '../../services/crash-test/engine/run/journal.ts';
import { crashTest } from '../../services/test-kit/index.ts';
import { queuebank } from '../integration/support/command.ts';
import { canJudge, folder, judge, payment, save, schema, withNewMark } from './inline-workers.ts';

// What real applications need of the tester, and what a CI job does.

describe.skipIf(!canJudge)('an application', () => {
  test('with its ports, its passwords and an HTTPS host built in runs as it is, also beside a rival', async () => {
    const code = `
      const db = new (require('pg').Pool)({ connectionString: 'postgres://app:secret@localhost:5432/app_dev' });
      const redis = new (require('ioredis'))('redis://:secret@localhost:6379/2');
      await new (require('pg').Pool)({ port: process.env.PGPORT, user: 'app', password: 'secret' }).query('SELECT 1');
      process.env.PORT = 3000;
      parts.serve(async ({ id, cents }) => {
        const call = { method: 'POST', headers: { 'x-once': id }, body: JSON.stringify({ cents }) };
        const charge = await (await fetch('https://api.pay.test/v1/charges', call)).json();
        await redis.sadd('charged', charge.amount + ' ' + (await db.query('SHOW work_mem')).rows[0].work_mem);
        await db.query('INSERT INTO marks (key, answer) VALUES ($1, $2) ON CONFLICT DO NOTHING', [id, { amount: charge.amount, of: 'a b' }]);
      })`;
    const answers = { method: 'POST', path: '/v1/*', body: { amount: '{{body.cents}}' } };
    const keys = {
      port: 3000,
      requests: payment,
      postgres: { work_mem: '5MB' },
      outside: { 'api.pay.test': { key: 'X-Once', answers } },
    };
    expect(await judge(code, { ...keys, faults: ['rival'] })).toMatchObject({
      verdict: 'passed',
      compared: ['marks', 'api.pay.test', 'Redis charged in database 2'],
    });
    const expecting = (of) => ({
      ...keys,
      faults: [],
      expect: { sql: 'SELECT answer FROM marks', rows: [{ of, amount: 1000 }] },
    });
    expect(await judge(code, expecting('a b'))).toMatchObject({ verdict: 'passed' });
    await expect(judge(code, expecting('ab'))).rejects.toThrow('With no fault at all');
  });

  test('that makes its own tables is seeded, and gets a value from an earlier answer and a fresh signature', async () => {
    const code = `
      if (!process.env.DATABASE_URL.startsWith('postgres://')) process.exit(1);
      await pool.query('CREATE TABLE IF NOT EXISTS orders (id text PRIMARY KEY, paid boolean)');
      require('node:http').createServer(async (request, response) => {
        const body = await require('node:stream/consumers').text(request);
        if (request.url === '/login') return response.end(JSON.stringify({ token: 't' + process.pid }));
        const [time, signature] = request.headers.signature.split(' ');
        const expected = require('node:crypto').createHmac('sha256', 'key').update(time + '.' + body).digest('hex');
        const isGenuine = signature === expected && Date.now() / 1000 - time < 60 && JSON.parse(body).token === 't' + process.pid;
        if (isGenuine) await pool.query('UPDATE orders SET paid = true');
        response.writeHead(isGenuine ? 200 : 401).end();
      }).listen(process.env.PORT)`;
    const result = await judge(code, {
      setup: undefined,
      scheme: 'postgres',
      seed: [{ sql: "INSERT INTO orders VALUES ('o1', false)" }, { name: 'login', path: '/login' }],
      requests: {
        path: '/hook',
        body: { token: '{{login.body.token}}' },
        headers: { Signature: '{{now}} {{hmac}}' },
        hmac: { secret: 'key', of: '{{now}}.{{body}}' },
      },
      faults: ['duplicate'],
    });
    expect(result).toMatchObject({ verdict: 'passed', compared: ['orders'] });
  });

  test.each([
    ['with no lock', '', 'failed'],
    ['under FOR UPDATE', 'FOR UPDATE', 'passed'],
  ])('that checks and pays in one stored function %s', async (_how, lock, verdict) => {
    const sql = `CREATE FUNCTION pay_once(id text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
      IF (SELECT last_payment FROM wallets ${lock}) IS NULL THEN UPDATE wallets SET cents = cents - 1, last_payment = $1; END IF; END $$`;
    const code = `parts.serve(({ id }) => pool.query('SELECT pay_once($1)', [id]))`;
    expect(await judge(code, { setup: [schema, { sql }], requests: payment, faults: ['rival'] })).toMatchObject({
      verdict,
    });
  });

  test.each([
    ['under a lease of an hour', 'OR leased_until < now()', 'passed'],
    ['and never takes back', '', 'failed'],
  ])('that cron starts, and that claims rows %s', async (_how, orExpired, verdict) => {
    const code = `
      const { rows } = await pool.query(\`UPDATE marks SET status = 'taken', leased_until = now() + '1 hour'
        WHERE status <> 'done' AND (status = 'new' ${orExpired}) RETURNING key\`);
      for (const { key } of rows) await pool.query("UPDATE marks SET status = 'done' WHERE key = $1", [key]);
      await pool.end()`;
    expect(await judge(code, { setup: withNewMark, faults: ['kill'] })).toMatchObject({ verdict });
  });

  test('whose handler for SIGTERM answers for work that it has not done falls to that signal', async () => {
    const code = `
      const stopping = new Promise((resolve) => process.on('SIGTERM', resolve)).then(() => void setTimeout(process.exit, 50));
      parts.serve((payment) => Promise.race([stopping, parts.transaction((db) => parts.debitOnce(db, payment))]))`;
    expect((await judge(code, { requests: payment, faults: ['kill', 'sigterm'] })).failures).toMatchObject([
      { fault: 'sigterm' },
    ]);
  });

  test('that sends a script by its digest, and its source only if Redis lacks it, has the same steps in every run', async () => {
    const code = `
      const redis = new (require('ioredis').Redis)(process.env.REDIS_URL);
      const script = "return redis.call('SADD', KEYS[1], ARGV[1])";
      const digest = require('node:crypto').createHash('sha1').update(script).digest('hex');
      parts.serve(async ({ id }) => void (await redis.evalsha(digest, 1, 'paid', id).catch(() => redis.eval(script, 1, 'paid', id))))`;
    const result = await judge(code, { requests: payment, setup: undefined, faults: ['kill', 'sigterm'] });
    expect(result).toMatchObject({ verdict: 'passed', steps: 2 });
  });

  test('whose Redis client sends a script again by itself falls to a lost answer', async () => {
    const code = `
      const redis = new (require('ioredis').Redis)(process.env.REDIS_URL).on('error', () => {});
      const script = "redis.call('SADD', KEYS[1], ARGV[1]) return redis.call('INCR', KEYS[2])";
      parts.serve(async ({ id }) => void ((await redis.sismember('seen', id)) || (await redis.eval(script, 2, 'seen', 'total', id))))`;
    const { failures } = await judge(code, { requests: payment, setup: undefined, faults: ['kill', 'lost-answer'] });
    expect(failures).toMatchObject([
      { fault: 'lost-answer', message: expect.stringContaining('is 2, and should be 1') },
    ]);
  });

  test('that polls Redis slowly, and clears a list to which an item has just been added, falls to a delay', async () => {
    const code = `
      const redis = new (require('ioredis').Redis)(process.env.REDIS_URL);
      if (process.argv[2] === 'api') parts.serve(async ({ id }) => void (await redis.rpush('due', id)));
      else for (; ; await sleep(700)) {
        const ids = await redis.lrange('due', 0, -1);
        for (const id of ids) await parts.mark(pool, { id });
        if (ids.length > 0) await redis.del('due');
      }`;
    const worker = { api: 'node $CODE api', scheduler: 'node $CODE' };
    const requests = [payment, { ...payment, body: { id: 'p2' } }];
    const { failures } = await crashTest(save(code, { worker, requests, faults: ['delay'] }), {
      where: ({ way }) => way === 'next',
    });
    expect(failures).toMatchObject([{ message: expect.stringContaining('while request 2 came') }]);
  });

  const missesNotification = { failures: [{ cure: expect.stringContaining('while nobody listens') }] };

  test.each([
    ['only as it starts', 'await subscribe(); if (isFirst) drain()', missesNotification],
    ['just before it subscribes', 'await drain(); await subscribe()', missesNotification],
    ['each time that it has subscribed', 'await subscribe(); drain()', { verdict: 'passed' }],
  ])('that waits for a NOTIFY, and looks for waiting work %s', async (_when, onConnect, result) => {
    const code = `
      const drain = () => pool.query("UPDATE marks SET status = 'done' WHERE status = 'new'").catch(() => process.exit(1));
      async function listen(isFirst) {
        const client = new (require('pg').Client)().on('error', () => {}).on('notification', drain);
        const subscribe = () => client.query('LISTEN marks');
        await client.on('end', () => setTimeout(listen, 300)).connect();
        ${onConnect};
      }
      await listen(true);
      parts.serve(async ({ id }) => {
        await pool.query("INSERT INTO marks (key, status) VALUES ($1, 'new') ON CONFLICT DO NOTHING", [id]);
        await pool.query('NOTIFY marks');
      })`;
    expect(await judge(code, { requests: payment, timeout: 2, faults: ['cut'] })).toMatchObject(result);
  });

  test('that gets its work by SUBSCRIBE alone loses what is published while it reconnects', async () => {
    const code = `
      const [publisher, subscriber] = [await parts.openRedis(), await parts.openRedis()];
      await subscriber.on('message', (_channel, id) => parts.mark(pool, { id })).subscribe('payments');
      parts.serve(async ({ id }) => void (await publisher.publish('payments', id)))`;
    const { failures } = await judge(code, { requests: payment, timeout: 2, faults: ['cut'] });
    expect(failures).toMatchObject([{ message: expect.stringContaining('waits for notifications ended before') }]);
  });

  test.each([
    [
      'whatever it was',
      "'sent'",
      { verdict: 'undecided', open: [{ reason: expect.stringContaining('is sent, and should be delivered') }] },
    ],
    ['only if it is still new', "replace(status, 'new', 'sent')", { verdict: 'passed' }],
  ])('whose provider calls back at once, and that sets the status after its call %s', async (_how, status, result) => {
    const code = `
      const [create, deliver] = ["INSERT INTO marks (key, status) VALUES ('m1', 'new')", "UPDATE marks SET status = 'delivered'"];
      if (process.argv[2] === 'api') parts.serve(async ({ isReceipt }) => void (await pool.query(isReceipt ? deliver : create)));
      else for (; ; await sleep(100)) {
        if (!(await pool.query("SELECT FROM marks WHERE answer IS NULL")).rowCount) continue;
        await parts.charge({ cents: 1 }, 'm1');
        await pool.query("UPDATE marks SET answer = '1', status = ${status}");
      }`;
    const file = save(code, {
      worker: { api: 'node $CODE api', sender: 'node $CODE' },
      requests: [payment, { path: '/', body: { isReceipt: true } }],
      outside: 'PROVIDER_URL',
      order: 'as-listed',
      faults: ['delay'],
      timeout: 2,
    });
    expect(await crashTest(file, { where: ({ way }) => way === 'next' })).toMatchObject(result);
  });

  test('that is held for longer than its time-out is given time to finish afterwards', async () => {
    const code = `
      const claim = "UPDATE marks SET status = 'taken', leased_until = now() + '1 day' WHERE status = 'new' RETURNING key";
      for (; ; await sleep(100)) {
        if (!(await pool.query(claim)).rowCount) continue;
        await pool.query('SELECT FROM wallets'), await sleep(200);
        await pool.query("UPDATE marks SET status = 'done'");
      }`;
    const file = save(code, {
      setup: withNewMark,
      timeout: 2,
    });
    const step = nameOf('worker', { peer: 'DATABASE_URL', normalized: 'select from wallets' });
    const result = await crashTest(file, { replay: `rival:same:0:${step}:1/wait=2500` });
    expect(result).toMatchObject({ failures: [], tried: { rival: 1 } });
  });

  test.each([
    ['in the sandbox', false],
    ["on the machine's own ports", true],
  ])("that stores a service's URL can still call it after a kill, %s", async (_where, unconfined) => {
    const code = `parts.serve(async ({ id }) => {
      await pool.query('INSERT INTO marks (key, status) VALUES ($1, $2) ON CONFLICT DO NOTHING', [id, process.env.MAIL_URL]);
      const { rows } = await pool.query('SELECT status FROM marks');
      await fetch(rows[0].status, { method: 'POST', headers: { 'Idempotency-Key': id } });
    })`;
    const file = save(code, { requests: payment, outside: 'MAIL_URL', faults: 'kill' });
    const { verdict, leftOut } = await crashTest(file, { parallel: 2, unconfined });
    expect(verdict).toBe('passed');
    // Runs that go on at once cannot share a port of the machine, so there the URL differs from run to run.
    expect(leftOut.includes('marks.status')).toBe(unconfined);
  });

  test.each([
    ['in a transaction', 'parts.transaction(sendNext)', { verdict: 'passed' }],
    ['for that statement alone', 'sendNext(pool)', { failures: [{ cure: expect.stringContaining('Hold its row') }] }],
  ])('that may repeat a call after a failure, and locks its row %s', async (_how, attempt, result) => {
    const code = `
      async function sendNext(db) {
        if (!(await db.query("SELECT FROM marks WHERE status = 'new' FOR UPDATE SKIP LOCKED")).rowCount) return;
        await fetch(process.env.MAIL_URL, { method: 'POST' });
        await db.query("UPDATE marks SET status = 'sent'");
      }
      for (; ; await sleep(100)) await ${attempt}`;
    expect(
      await judge(code, { setup: withNewMark, outside: { MAIL_URL: { repeats: 1 } }, faults: ['rival'] }),
    ).toMatchObject(result);
  });

  test('that takes back all claimed work as it starts is not excused for the call that it repeats', async () => {
    const code = `
      await pool.query("UPDATE marks SET status = 'new' WHERE status = 'sending'");
      for (; ; await sleep(100)) {
        if (!(await pool.query("UPDATE marks SET status = 'sending' WHERE status = 'new'")).rowCount) continue;
        await fetch(process.env.MAIL_URL, { method: 'POST' });
        await pool.query("UPDATE marks SET status = 'sent'");
      }`;
    const { failures } = await judge(code, {
      setup: withNewMark,
      outside: { MAIL_URL: { repeats: 1 } },
      faults: ['rival'],
    });
    expect(failures).toMatchObject([{ cure: expect.stringContaining('took back all claimed work') }]);
  });

  test('that moves all claimed work back in Redis as it starts is not excused either', async () => {
    const code = `
      const redis = await parts.openRedis();
      while (await redis.lmove('sending', 'due', 'LEFT', 'LEFT'));
      parts.serve(async ({ id }) => void (await redis.rpush('due', id)));
      for (; ; await sleep(100)) {
        const id = await redis.lmove('due', 'sending', 'LEFT', 'LEFT');
        if (id) await fetch(process.env.MAIL_URL, { method: 'POST' }), await redis.lrem('sending', 1, id);
      }`;
    const keys = { setup: undefined, requests: payment, outside: { MAIL_URL: { repeats: 1 } }, faults: ['rival'] };
    const { failures } = await crashTest(save(code, keys), { where: (_point, step) => step?.wire === 'http' });
    expect(failures).toMatchObject([{ cure: expect.stringContaining('took back all claimed work') }]);
  });

  test.each([
    ['break', [expect.stringContaining('the others waited for it')]],
    ['continue', []],
  ])('that does a %s when one item fails is told whether the others had to wait', async (statement, notes) => {
    const code = `
      for (; ; await sleep(50))
        for (const { key } of (await pool.query("SELECT key FROM marks WHERE status = 'new' ORDER BY key")).rows)
          if (!(await pool.query("UPDATE marks SET status = 'sent' WHERE key = $1", [key]).catch(() => {}))) ${statement};`;
    const setup = [schema, { sql: "INSERT INTO marks (key, status) VALUES ('m1', 'new'), ('m2', 'new')" }];
    expect(await judge(code, { setup, faults: ['outage'] })).toMatchObject({ verdict: 'passed', notes });
  });

  test('that asks a provider whether its call has arrived is undecided, until the line in the report is added', async () => {
    const code = `parts.serve(async ({ id }) => {
      const url = process.env.PAY_URL + '/charges';
      if ((await (await fetch(url + '?order=' + id)).json()).length === 0) await fetch(url, { method: 'POST', body: id });
    })`;
    const outside = { PAY_URL: { answers: { method: 'GET', path: '/charges', body: [] } } };
    const keys = { requests: payment, setup: undefined, outside, faults: ['kill'] };
    expect(await judge(code, keys)).toMatchObject({
      verdict: 'undecided',
      open: [{ decide: expect.stringContaining(`"accept: '*:PAY_URL'"`) }],
    });
    expect(await judge(code, { ...keys, accept: '*:PAY_URL' })).toMatchObject({ verdict: 'passed' });
  });

  test('that repeats a call after a kill, as its file allows, is not said to have done nothing twice', async () => {
    const code = `parts.serve(async () => void (await fetch(process.env.MAIL_URL, { method: 'POST' })))`;
    const file = save(code, {
      requests: payment,
      setup: undefined,
      outside: { MAIL_URL: { repeats: 1 } },
      faults: ['kill'],
    });
    expect((await queuebank('crash-test', file)).stdout).toContain('but for the repeated calls to MAIL_URL');
  });

  test('that outlives its lease, and stores an old result over that of the next item, falls to a rival', async () => {
    const code = `
      const claim = "UPDATE marks SET leased_until = now() + '1 min' WHERE status = 'new' AND leased_until < now() RETURNING answer";
      const edit = "UPDATE marks SET status = 'new', answer = $1";
      if (process.argv[2] === 'api') parts.serve(async ({ cents }) => void (await pool.query(edit, [cents])));
      else for (; ; await sleep(100))
        for (const { answer } of (await pool.query(claim)).rows) {
          await pool.query('UPDATE wallets SET cents = $1', [answer]);
          await pool.query("UPDATE marks SET leased_until = '2000-01-01', status = CASE answer WHEN $1 THEN 'done' ELSE status END", [answer]);
        }`;
    const worker = { api: 'node $CODE api', indexer: 'node $CODE' };
    const setup = [
      schema,
      { sql: "INSERT INTO marks (key, status, leased_until) VALUES ('m1', 'done', '2000-01-01')" },
    ];
    const requests = [payment, { ...payment, body: { cents: 7 } }];
    const file = save(code, { worker, setup, requests, order: 'same-end', faults: ['rival'] });
    const { failures } = await crashTest(file, { where: ({ way }) => way === 'next' });
    expect(failures).toMatchObject([
      { message: expect.stringContaining('time passed and a second worker took other work') },
    ]);
  });

  test('that is slow to load and to make its tables is not seeded before it has made them', async () => {
    const code = `
      await sleep(400);
      await pool.query('SELECT pg_sleep(0.4); CREATE TABLE IF NOT EXISTS tasks (done boolean)');
      for (; ; await sleep(100)) await pool.query('UPDATE tasks SET done = true WHERE NOT done')`;
    const keys = { setup: undefined, seed: { sql: 'INSERT INTO tasks VALUES (false)' }, faults: [] };
    expect(await judge(code, keys)).toMatchObject({ verdict: 'passed', compared: ['tasks'] });
  });

  test('whose last effect comes later than it did in the first run is not said to have a race', async () => {
    const code = `
      const isFirst = await require('fs/promises').writeFile('started', '', { flag: 'wx' }).then(() => true, () => false);
      parts.serve(async (payment) => {
        await parts.mark(pool, payment);
        void sleep(isFirst ? 0 : 1500).then(() => parts.writeReceipt(pool, payment));
      })`;
    expect(await judge(code, { requests: payment, faults: [] })).toMatchObject({ verdict: 'passed', open: [] });
  });

  test('that never stops writing gets a clear message', async () => {
    const code = `parts.serve(async () => {}); for (;;) await pool.query('UPDATE wallets SET nq = nq + 1'), await sleep(100)`;
    await expect(
      judge(code, { requests: payment, timeout: 2, faults: [], expect: { sql: 'SELECT nq FROM wallets', rows: [-1] } }),
    ).rejects.toThrow('never stops changing, and the last change was to `wallets`');
  });

  test('can leave tables out by a pattern, but not by a name that matches nothing', async () => {
    const code = `parts.serve(async (payment) => { await pool.query('INSERT INTO audit.tries VALUES (1)'); await parts.mark(pool, payment) })`;
    const keys = {
      setup: [schema, { sql: 'CREATE SCHEMA audit CREATE TABLE tries (n int)' }],
      requests: payment,
      faults: ['duplicate'],
    };
    expect(await judge(code, { ...keys, ignore: 'audit.*' })).toMatchObject({ verdict: 'passed', compared: ['marks'] });
    await expect(judge(code, { ...keys, ignore: 'audit.trys' })).rejects.toThrow(
      'matches no table and no column. Did you mean audit.tries?',
    );
  });
});

describe.skipIf(!canJudge)('the command', () => {
  const code = `console.log('started <now>'); parts.serve(async (payment) => { await parts.debit(pool, payment) })`;
  const junit = join(folder.path, 'reports/junit.xml');
  const run = async (file, ...args) => {
    const { status, stdout } = await queuebank(
      'crash-test',
      file,
      '--json',
      '--junit',
      junit,
      '--out',
      folder.path,
      ...args,
    );
    return { status, ...JSON.parse(stdout), xml: readFileSync(junit, 'utf8') };
  };

  test('goes past a failure that is accepted, and tells of one that no longer happens', async () => {
    const keys = { requests: payment, faults: ['duplicate', 'lost-answer'] };
    const first = await run(save(code, keys));
    expect(first).toMatchObject({ status: 1, failures: [{ id: 'duplicate:again:ledger+wallets' }] });
    expect(first.xml).toMatch(/failures="1".*name="duplicate"><failure message="Request 1 came again/s);

    const next = await run(save(code, { ...keys, accept: first.failures[0].id }));
    expect(next).toMatchObject({
      status: 1,
      accepted: [{ id: first.failures[0].id }],
      failures: [{ fault: 'lost-answer' }],
    });
    const all = await run(save(code, { ...keys, accept: ['*wallets', 'kill:*'] }));
    expect(all).toMatchObject({ status: 0, verdict: 'passed', noLongerFailing: ['kill:*'] });
  });

  test('gives JSON and JUnit when it is undecided, and when the file has a mistake', async () => {
    const undecided = await run(save(code, { requests: payment }), '--max-runs=1');
    expect(undecided).toMatchObject({
      status: 3,
      verdict: 'undecided',
      ok: false,
      xml: expect.stringContaining('errors="1"'),
    });
    const refused = await run(save(code, { '<wrong>': 1 }));
    expect(refused).toMatchObject({
      status: 2,
      ok: false,
      error: { message: expect.stringContaining('There is no key') },
    });
    expect(refused.xml).not.toContain('<wrong>');
  });

  test('with --debug makes only the failing run, and shows its output', async () => {
    const file = save(code, { requests: payment, faults: ['kill'] });
    const { failures } = await run(file);
    const { status, stdout, stderr } = await queuebank(
      'crash-test',
      file,
      '--replay',
      failures[0].run,
      '--debug',
      '19229',
    );
    expect(stderr.match(/started <now>/g)).toHaveLength(2);
    expect(stdout).toContain('** SIGKILL');
    expect(status).toBe(3);
  });
});

test('--init writes a file that can be read, from what the folder holds, and never overwrites one', async () => {
  const project = join(folder.path, 'project');
  mkdirSync(join(project, 'prisma/migrations'), { recursive: true });
  writeFileSync(join(project, 'package.json'), '{"scripts": {"start": "node ."}, "dependencies": {"bullmq": "6"}}');
  const file = join(project, 'crash-test.yaml');
  expect(await queuebank('crash-test', '--init', file)).toMatchObject({ status: 0 });
  expect(await readCrashTestFile(file)).toMatchObject({
    workers: { worker: 'npm run start' },
    databases: { DATABASE_URL: [{ run: 'npx prisma migrate deploy' }] },
    work: [{ kind: 'job' }],
  });
  expect(await queuebank('crash-test', '--init', file)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('there already'),
  });
});
