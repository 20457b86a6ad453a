import { Redis } from 'ioredis';
import type { TestNetwork } from '../test-network.ts';

/** Bytes in use: by each node, by Redis, and by the process that runs the supervisor, console and clients. */
export type MemorySample = Record<string, number>;

export async function sampleMemory(network: TestNetwork): Promise<MemorySample> {
  const sample: MemorySample = {};
  for (const { id, rssBytes } of (await network.state()).nodes) sample[id] = rssBytes ?? 0;
  if (!network.control.embedded) sample.broker = await redisBytes(network.control.broker.url);
  return { ...sample, supervisor: process.memoryUsage.rss() };
}

export async function redisBytes(url: string): Promise<number> {
  const redis = new Redis(url, { retryStrategy: null }).on('error', () => {});
  try {
    return Number(/used_memory:(\d+)/.exec(await redis.info('memory'))?.[1]);
  } finally {
    redis.disconnect();
  }
}

/** The peak of each process in each quarter of the run, in megabytes. A leak shows as a rising row. */
export function peaksByQuarter(samples: readonly MemorySample[]): Record<string, number[]> {
  const quarters = [0, 1, 2, 3].map((quarter) =>
    samples.slice(Math.floor((quarter * samples.length) / 4), Math.ceil(((quarter + 1) * samples.length) / 4)),
  );
  const peakOf = (name: string, quarter: readonly MemorySample[]): number =>
    Math.round(quarter.reduce((peak, sample) => Math.max(peak, sample[name] ?? 0), 0) / 2 ** 20);
  return Object.fromEntries(
    Object.keys(samples[0] ?? {}).map((name) => [name, quarters.map((quarter) => peakOf(name, quarter))]),
  );
}
