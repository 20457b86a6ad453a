import fc from 'fast-check';
import { expect, test } from 'vitest';
import { describeSql, mayHideWrite } from '../../services/crash-test/adapters/postgres/statements.ts';
import { RedisUsage } from '../../services/crash-test/adapters/redis/commands.ts';
import { encodeCommand, RespReader } from '../../services/crash-test/adapters/redis/resp.ts';

test("Redis's commands are read whole, wherever their bytes are cut", () => {
  const commands = fc.array(fc.array(fc.string({ unit: fc.constantFrom('a', '\r', '\n', '$', '*', 'é') })));
  const property = fc.property(commands, fc.integer({ min: 1, max: 20 }), (sent, size) => {
    const bytes = Buffer.from(sent.map((words) => encodeCommand(...words)).join(''));
    const reader = new RespReader('commands');
    const frames = [];
    for (let at = 0; at < bytes.length; at += size) frames.push(...reader.read(bytes.subarray(at, at + size)));
    expect(frames.map(({ value }) => value)).toEqual(sent);
    expect(Buffer.concat(frames.map((frame) => frame.bytes))).toEqual(bytes);
  });
  fc.assert(property, { seed: 1 });
});

test('a statement keeps its name when only its values and comments change', () => {
  const normalize = (sql) => describeSql(sql).normalized;
  expect(normalize(`/* trace 1 */ UPDATE t SET a = 'it''s -- fine' WHERE id IN (1, 2)`)).toBe(
    normalize('update t\nset a = $1 where id in ($2) -- x'),
  );
  expect(normalize('DO $func_c4d79815fe12$ BEGIN END $func_c4d79815fe12$')).toBe(
    normalize('DO $func_68b561a36df8$ BEGIN END $func_68b561a36df8$'),
  );
  expect(normalize('UPDATE t1 SET a = 1')).not.toBe(normalize('UPDATE t2 SET a = 1'));
});

test.each([
  ['BEGIN ISOLATION LEVEL SERIALIZABLE', 'framing'],
  ['SELECT 1', 'framing'],
  ["SELECT set_config('TimeZone', $1, false)", 'framing'],
  ['BEGIN; UPDATE t SET a = 1; COMMIT', 'own'],
  ['UPDATE pgboss.job SET state = $1', 'queue'],
  ["INSERT INTO log VALUES ('pgboss.job')", 'own'],
])('%s is %s', (sql, role) => {
  expect(describeSql(sql).role).toBe(role);
});

test.each([
  ['SELECT count(*) FROM t', false],
  ['SELECT pay($1)', true],
  ['SELECT * FROM billing."pay" ($1)', true],
  ['WITH gone AS (DELETE FROM t RETURNING 1) SELECT count(*) FROM gone', true],
])('whether %s may write: %s', (sql, mayWrite) => {
  expect(mayHideWrite(describeSql(sql).normalized, new Set(['count']))).toBe(mayWrite);
});

test.each([
  ['PING', undefined],
  ['BZPOPMIN bull:q:marker 5', undefined],
  ['BRPOP jobs 0', 'take'],
  ['HSET unacked tag message', 'own'],
  ['INCRBY stat:processed 5', 'own'],
  ['PUBLISH paid p1', 'own'],
  ['INCRBY takings 5', 'own'],
])('%s is %s', (command, role) => {
  expect(new RedisUsage().describe(command.split(' '))?.role).toBe(role);
});

test("a key is a library's only once that library has been seen", () => {
  const usage = new RedisUsage();
  expect(usage.isBookkeeping('unacked')).toBe(false);
  usage.describe(['SADD', '_kombu.binding.celery', 'celery']);
  expect(usage.isBookkeeping('unacked')).toBe(true);
});

test("asking for a list's length is a step, unless the list is one of Celery's queues", () => {
  const usage = new RedisUsage();
  expect(usage.describe(['LLEN', 'mail'])).toMatchObject({ role: 'own' });
  usage.describe(['SADD', '_kombu.binding.mail', 'mail']);
  expect(usage.describe(['LLEN', 'mail\x06\x163'])).toBeUndefined();
  expect(usage.describe(['LLEN', 'mail'])).toBeUndefined();
  expect(usage.describe(['LLEN', 'waiting-list'])).toMatchObject({ role: 'own' });
});

test.each([
  [['SET lock:p1 mine EX 60 NX'], true],
  [['GET lock:p2', 'SET lock:p2 yes EX 60'], true],
  [['SET lock:p1 token EX 60'], false],
  [['GET lock:p1', 'INCRBY lock:p1 5'], false],
])('after %j, whether the key is a lock or a cache: %s', (commands, is) => {
  const usage = new RedisUsage();
  for (const command of commands) usage.describe(command.split(' '));
  expect(usage.isLockOrCache('lock:p1')).toBe(is);
});
