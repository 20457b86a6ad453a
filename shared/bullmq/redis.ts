import { isIP } from 'node:net';
import { Redis, type RedisOptions } from 'ioredis';

/** After a failover the old primary answers writes with READONLY. Reconnecting may then reach the new primary. */
const isReplicaNow = ({ message }: Error): boolean => message.includes('READONLY');

export function connectToRedis(url: string, options: Omit<RedisOptions, 'replyMapping'>): Redis {
  const { protocol, hostname } = new URL(url);
  // Hosted servers share an address and tell customers apart by the TLS server name, which ioredis omits by default.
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
