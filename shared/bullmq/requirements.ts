import type { BrokerSettings } from '../control/node-process.ts';
import { UsageError } from '../model/errors.ts';
import { connectToRedis, isRefusedByRedis } from './redis.ts';

const answerWithinMs = 3_000;
const oldestVersion = 5;

/** Throws a `UsageError` if this Redis will never carry a job, and any other error if it is out of reach for now. */
export async function checkRedis({ url, namespace }: BrokerSettings, address: string): Promise<void> {
  const unusable = (what: string): UsageError => new UsageError(`Redis at ${address} ${what}`);
  const limits = { connectTimeout: answerWithinMs, commandTimeout: answerWithinMs, retryStrategy: null };
  const redis = connectToRedis(url, { ...limits, enableReadyCheck: false });
  // Listen for the error event, which has the cause. A failed command says only that the connection closed.
  const lost = new Promise<never>((_resolve, reject) => redis.on('error', reject));
  try {
    const info = await Promise.race([lost, redis.info()]);
    const fact = (name: string): string => new RegExp(`^${name}:(.*)`, 'm').exec(info)?.[1] ?? '';
    if (fact('cluster_enabled') === '1') throw unusable('is a cluster. Give a Redis with one primary.');
    if (fact('redis_mode') === 'sentinel') throw unusable("is a sentinel. Give the primary's address.");
    if (fact('role') === 'slave') throw unusable("is a read-only replica. Give its primary's address.");
    if (Number.parseInt(fact('redis_version'), 10) < oldestVersion) {
      throw unusable(`has version ${fact('redis_version')}. Use ${oldestVersion} or later.`);
    }
    // Check that this user may do what BullMQ does: run scripts, on keys with our prefix.
    await Promise.race([lost, redis.eval("return redis.call('del', KEYS[1])", 1, `${namespace}:check`)]);
  } catch (error) {
    const { message } = error as Error;
    if (/certificate|SSL/i.test(message)) {
      throw unusable(
        `failed at TLS (${message.trim()}). Name a private authority's certificate in NODE_EXTRA_CA_CERTS.`,
      );
    }
    if (!isRefusedByRedis(error) || /^(?:LOADING|BUSY|OOM|MISCONF)/.test(message)) throw error;
    const cure = /^(?:WRONGPASS|NOAUTH|ERR (?:AUTH|DB index|invalid password))/.test(message)
      ? "Check the URL's user, password and database number."
      : 'Its user needs +@all -@dangerous +info, on the keys queuebank-*.';
    throw unusable(`refused (${message}). ${cure}`);
  } finally {
    redis.disconnect();
  }
}
