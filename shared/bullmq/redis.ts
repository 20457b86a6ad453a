import { isIP } from 'node:net';
import { Redis, type RedisOptions } from 'ioredis';

/** After a failover the old primary says this to every write. Its name may lead to the new one by now. */
const isReplicaNow = ({ message }: Error): boolean => message.includes('READONLY');

export function connectToRedis(url: string, options: Omit<RedisOptions, 'replyMapping'>): Redis {
  const { protocol, hostname } = new URL(url);
  // Hosted servers share an address, and tell their customers apart by the name. ioredis sends none by itself.
  const named = protocol === 'rediss:' && !isIP(hostname.replace(/^\[|\]$/g, ''));
  return new Redis(url, {
    ...(named && { tls: { servername: hostname } }),
    reconnectOnError: isReplicaNow,
    ...options,
  });
}

/** Whether Redis itself said no, as opposed to being out of reach. */
export function isRefusedByRedis(error: unknown): error is Error {
  return (error as Error).name === 'ReplyError';
}
