import type { Redis } from 'ioredis';
import type { NamedTable } from '../adapter.ts';
import { toDataRow } from '../adapter.ts';

/** Reads each key as a table. A key that expires is left out, because it is a lock or a cache. */
export async function readKeys(redis: Redis, keys: readonly string[]): Promise<NamedTable[]> {
  const tables: NamedTable[] = [];
  for (const key of keys) {
    if ((await redis.pttl(key)) !== -1) continue;
    tables.push([`Redis ${key}`, { kind: 'key', rows: (await readKey(redis, key)).map((row) => toDataRow(row)) }]);
  }
  return tables;
}

async function readKey(redis: Redis, key: string): Promise<object[]> {
  const asRows = (values: (string | null)[]): object[] => values.map((value) => ({ value }));
  switch (await redis.type(key)) {
    case 'string':
      return asRows([await redis.get(key)]);
    case 'hash':
      return Object.entries(await redis.hgetall(key)).map(([field, value]) => ({ field, value }));
    case 'list':
      return asRows(await redis.lrange(key, 0, -1));
    case 'set':
      return asRows(await redis.smembers(key));
    case 'zset':
      return (
        (await redis.eval(`return redis.call('ZRANGE', KEYS[1], 0, -1, 'WITHSCORES')`, 1, key)) as string[]
      ).flatMap((value, index, all) => (index % 2 === 0 ? [{ value, score: all[index + 1] }] : []));
    case 'stream': {
      // A stream that has readers is a queue, and keeps what it has delivered.
      const hasReaders = ((await redis.xinfo('GROUPS', key)) as unknown[]).length > 0;
      return hasReaders ? [] : (await redis.xrange(key, '-', '+')).map(([, fields]) => ({ fields }));
    }
    default:
      return [];
  }
}
