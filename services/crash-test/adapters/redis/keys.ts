import type { Redis } from 'ioredis';
import { type DataRow, nearNowMs, toDataRow } from '../adapter.ts';

// Reads and changes the keys of all the databases of a Redis. Each job is one script, so a worker cannot come between.

export interface RedisKey {
  readonly database: number;
  readonly name: string;
  readonly type: string;
  readonly expires: boolean;
  /** As Redis lists it. A hash has its fields and values in turn, and a sorted set its members and scores. */
  readonly content: readonly unknown[];
}

const eachKey = (body: string): string => `
  for database in string.gmatch(redis.call('INFO', 'keyspace'), 'db(%d+):') do
    redis.call('SELECT', database)
    for _, key in ipairs(redis.call('KEYS', '*')) do ${body} end
  end`;

const readAll = `
  local read = {string = {'MGET'}, hash = {'HGETALL'}, list = {'LRANGE', 0, -1}, set = {'SMEMBERS'},
    zset = {'ZRANGE', 0, -1, 'WITHSCORES'}, stream = {'XRANGE', '-', '+'}}
  local keys = {}
  ${eachKey(`
    local kind = redis.call('TYPE', key).ok
    local content = read[kind] and redis.call(read[kind][1], key, unpack(read[kind], 2)) or {}
    table.insert(keys, {tonumber(database), key, kind, redis.call('PTTL', key), content})`)}
  return keys`;

export async function readKeys(redis: Redis): Promise<RedisKey[]> {
  const keys = (await redis.eval(readAll, 0)) as [number, string, string, number, unknown[]][];
  return keys.map(([database, name, type, leftMs, content]) => ({
    database,
    name,
    type,
    expires: leftMs >= 0,
    content,
  }));
}

export function pairsIn(content: readonly unknown[]): [string, unknown][] {
  return content.flatMap((item, index) =>
    index % 2 === 0 ? [[String(item), content[index + 1]] as [string, unknown]] : [],
  );
}

export function rowsOf({ type, content }: RedisKey): DataRow[] {
  if (type === 'hash') return pairsIn(content).map(([field, value]) => toDataRow({ field, value }));
  if (type === 'zset') return pairsIn(content).map(([value, score]) => toDataRow({ value, score }));
  if (type !== 'stream') return content.map((value) => toDataRow({ value }));
  return (content as [string, string[]][]).map(([, fields]) => toDataRow(Object.fromEntries(pairsIn(fields))));
}

const dumpAll = `
  local keys = {}
  ${eachKey(`table.insert(keys, {database, key, math.max(0, redis.call('PTTL', key)), redis.call('DUMP', key)})`)}
  return keys`;

/** Gives a function that makes any Redis hold what this one holds now, and nothing else. */
export async function saveKeys(redis: Redis): Promise<(target: Redis) => Promise<unknown>> {
  const dumps = (await redis.callBuffer('EVAL', dumpAll, 0)) as [Buffer, Buffer, number, Buffer][];
  return (target) => {
    const commands = target.pipeline().flushall();
    for (const [database, key, leftMs, value] of dumps) commands.select(Number(database)).restore(key, leftMs, value);
    return commands.select(0).exec();
  };
}

/** What passing time does to one key: whether its expiry comes nearer, and whether the times in it move back. */
export interface Ageing extends Pick<RedisKey, 'database' | 'name'> {
  readonly movesExpiry: boolean;
  readonly movesTimes: boolean;
}

const age = `
  local by, now, near, moved, fixed = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3]), 0, {}
  for _, time in ipairs(cjson.decode(ARGV[4])) do fixed[time] = true end

  -- Gives the earlier time, if the text is a time in milliseconds or in seconds.
  local function earlier(text)
    for _, unit in ipairs({1, 1000}) do
      local time = (tonumber(text) or 0) * unit
      if math.abs(time - now) < near and not fixed[math.floor(time)] then
        moved = 1
        return string.format(string.find(text, '%.') and '%.3f' or '%.0f', (time - by) / unit)
      end
    end
  end

  local function moveTimes(key, kind)
    if kind == 'string' then
      local time = earlier(redis.call('GET', key))
      if time then redis.call('SET', key, time, 'KEEPTTL') end
    elseif kind == 'hash' or kind == 'zset' then
      local all = kind == 'hash' and redis.call('HGETALL', key) or redis.call('ZRANGE', key, 0, -1, 'WITHSCORES')
      for index = 1, #all, 2 do
        local time = earlier(all[index + 1])
        if time and kind == 'hash' then redis.call('HSET', key, all[index], time) end
        if time and kind == 'zset' then redis.call('ZADD', key, time, all[index]) end
      end
    elseif kind == 'stream' then
      -- An entry that was read and not acknowledged can be claimed by another consumer once it has been idle for long.
      for _, group in ipairs(redis.call('XINFO', 'GROUPS', key)) do
        for _, entry in ipairs(redis.call('XPENDING', key, group[2], '-', '+', 1000)) do
          redis.call('XCLAIM', key, group[2], entry[2], 0, entry[1], 'IDLE', entry[3] + by, 'JUSTID')
          moved = 1
        end
      end
    end
  end

  for _, key in ipairs(cjson.decode(ARGV[5])) do
    redis.call('SELECT', key.database)
    if key.movesTimes then moveTimes(key.name, redis.call('TYPE', key.name).ok) end
    local left = redis.call('PTTL', key.name)
    if key.movesExpiry and left >= 0 then moved = redis.call('PEXPIRE', key.name, left - by) end
  end
  return moved`;

/** Resolves to whether anything was changed. */
export async function ageKeys(
  redis: Redis,
  keys: readonly Ageing[],
  byMs: number,
  fixedTimesMs: readonly number[],
): Promise<boolean> {
  return (
    (await redis.eval(age, 0, byMs, Date.now(), nearNowMs, JSON.stringify(fixedTimesMs), JSON.stringify(keys))) === 1
  );
}
