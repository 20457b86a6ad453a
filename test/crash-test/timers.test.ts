import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { crashTest } from '../../services/test-kit/index.ts';
import { isInstalled } from '../hosting/processes.ts';
import { canJudge, folder, judge, payment, save, withNewMark } from './inline-workers.ts';

// Workers that take abandoned work back from a timer in their own memory, and far too rarely to be waited for.

const sql = {
  claim: "UPDATE marks SET status = 'taken', leased_until = now() + '2 min' WHERE status = 'new' RETURNING id",
  finish: "UPDATE marks SET status = 'done' WHERE status = 'taken'",
  sweep: "UPDATE marks SET status = 'new' WHERE status = 'taken' AND leased_until < now()",
};

const nodeWorker = (scheduling, finish = sql.finish) => `
  const sweep = () => pool.query("${sql.sweep}");
  ${scheduling};
  for (; ; await sleep(100)) if ((await pool.query("${sql.claim}")).rowCount) await pool.query("${finish}");`;

const underKill = { setup: withNewMark, faults: ['kill'], timeout: undefined };

describe.skipIf(!canJudge).concurrent('a worker in Node', () => {
  test.each([
    ['an interval of five minutes', 'setInterval(sweep, 300_000)'],
    [
      'the date',
      'let hour = new Date().getHours(); setInterval(() => hour !== (hour = new Date().getHours()) && sweep(), 30_000)',
    ],
  ])('passes with a sweep that is timed by %s', async (_how, scheduling) => {
    expect(await judge(nodeWorker(scheduling), underKill)).toMatchObject({ verdict: 'passed' });
  });

  test('fails if it sweeps only as it starts, when no lease has yet run out', async () => {
    const { failures } = await judge(nodeWorker('await sweep()'), underKill);
    expect(failures).toMatchObject([
      { message: expect.stringContaining('`marks.status` is taken, and should be done') },
    ]);
  });

  test('fails if its slow sweep gives the work of a living worker to another, and both pay', async () => {
    const finish = `${sql.finish}; UPDATE wallets SET cents = cents - 1000`;
    const file = save(nodeWorker('setInterval(sweep, 300_000)', finish), { ...underKill, faults: ['kill', 'rival'] });
    expect((await crashTest(file, { parallel: 2 })).failures).toMatchObject([
      { fault: 'rival', cure: expect.stringContaining('outlive its lease') },
    ]);
  });

  test.each([
    ['cancelled', { failures: [{ message: expect.stringContaining('took longer than the grace period') }] }],
    ['new', { verdict: 'passed' }],
  ])('that waits 25 s after SIGTERM, and then marks its unfinished work as %s', async (status, result) => {
    const code = `
      const handle = async () => (await pool.query("${sql.claim}")).rowCount && pool.query("${sql.finish}");
      let [inHand, isStopping] = [undefined, false];
      process.on('SIGTERM', async () => {
        isStopping = true;
        await Promise.race([inHand, sleep(25_000)]);
        await pool.query("UPDATE marks SET status = '${status}' WHERE status = 'taken'");
        process.exit();
      });
      for (; !isStopping; await sleep(100)) await (inHand = handle());`;
    expect(await judge(code, { setup: withNewMark, faults: ['sigterm'] })).toMatchObject(result);
  });

  test('is undecided if its lease is longer than the hour after which its scheduler does new work', async () => {
    const code = `
      const claim = "UPDATE marks SET status = 'taken', leased_until = now() + '2 h' WHERE status = 'new' OR status = 'taken' AND leased_until < now()";
      const schedule = "WITH due AS (UPDATE heartbeats SET seen = now() WHERE seen IS NULL OR seen < now() - interval '90 min' RETURNING 1) UPDATE wallets SET nq = nq + 1 FROM due";
      for (; ; await sleep(100)) {
        await pool.query(schedule);
        if ((await pool.query(claim)).rowCount) await pool.query("${sql.finish}");
      }`;
    const setup = [...withNewMark, { sql: "INSERT INTO heartbeats VALUES ('scheduler')" }];
    expect(await judge(code, { ...underKill, setup })).toMatchObject({
      verdict: 'undecided',
      skipped: expect.arrayContaining([expect.objectContaining({ cause: 'unseen-timers' })]),
    });
  });

  test.each([
    ['an item that its sweep clears away', 'setInterval(requeue, 300_000)', { verdict: 'passed' }],
    [
      'an item for good',
      '',
      { verdict: 'undecided', open: [{ reason: expect.stringContaining('Redis taken behind') }] },
    ],
  ])('that dies after its last write, and leaves in Redis %s', async (_what, scheduling, result) => {
    const code = `
      const redis = await parts.openRedis();
      const requeue = () => redis.lmove('taken', 'due', 'LEFT', 'LEFT');
      ${scheduling};
      parts.serve(async ({ id }) => void (await redis.rpush('due', id)));
      for (; ; await sleep(100)) {
        const id = await redis.lmove('due', 'taken', 'LEFT', 'LEFT');
        if (id) await parts.mark(pool, { id }), await redis.lrem('taken', 1, id);
      }`;
    const where = ({ way }, step) => way === 'before' && step.text.startsWith('LREM');
    expect(await crashTest(save(code, { requests: payment, faults: ['kill'] }), { where })).toMatchObject(result);
  });

  test('is not blamed for the statistics that a timer writes while its clock is fast-forwarded', async () => {
    const timers = `setInterval(sweep, 300_000);
      setInterval(() => pool.query('INSERT INTO heartbeats VALUES (gen_random_uuid(), now())'), 120_000)`;
    expect(await judge(nodeWorker(timers), underKill)).toMatchObject({
      verdict: 'passed',
      leftOut: expect.arrayContaining(['heartbeats']),
    });
  });
});

describe
  .skipIf(!canJudge || !isInstalled('/usr/bin/python3', '-c', 'import psycopg'))
  .concurrent('a worker in Python', () => {
    const judgePython = (name, options) => {
      const code = `
import threading, time, psycopg
def run(statement):
    with psycopg.connect() as db: return db.execute(statement).rowcount
def sweep():
    while not threading.Event().wait(600): run("${sql.sweep}")
threading.Thread(target=sweep, daemon=True).start()
while True:
    if run("${sql.claim}"): run("${sql.finish}")
    time.sleep(0.1)`;
      writeFileSync(join(folder.path, name), code);
      return judge('', { ...underKill, worker: `/usr/bin/python3 ${options} ${name}` });
    };

    test('passes with a sweep that a thread makes every ten minutes', async () => {
      expect(await judgePython('sweeps.py', '')).toMatchObject({ verdict: 'passed' });
    });

    test('is undecided if its clock cannot be moved, as when it ignores PYTHONPATH', async () => {
      expect(await judgePython('isolated.py', '-E')).toMatchObject({
        verdict: 'undecided',
        skipped: [{ cause: 'unseen-timers' }],
      });
    });
  });
