import { createPostgresBackend, Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { workerOptions } from '../../shared/bullmq/backend.ts';
import { Broker } from '../../shared/bullmq/broker.ts';
import { dropJobs, wipeBroker, withInboxes } from '../../shared/bullmq/wipe.ts';
import { startEmbedded } from '../../shared/host/pglite/start.ts';
import { findRedis } from '../../shared/host/servers/binaries.ts';
import type { PrivateServer } from '../../shared/host/servers/private-server.ts';
import { startRedis } from '../../shared/host/servers/redis.ts';
import { createLogger } from '../../shared/runtime/logger.ts';
import { temporaryFolder } from '../hosting/processes.ts';

// What the broker relies on BullMQ and ioredis for, on both backends.

/** Less than a lock lasts, so a test fails if it has to wait for one. */
const soon = { timeout: 20_000, interval: 10 };
const namespace = 'test';
const never = () => new Promise<void>(() => {});
const ignore = () => {};
let nodes = 0;

describe.for(['redis', 'embedded'])('on %s', (kind) => {
  if (kind === 'redis' && !findRedis()) return void test.skip('Redis is not installed');
  const folder = temporaryFolder();
  let server: PrivateServer;
  let settings: { url: string; namespace: string };

  beforeAll(async () => {
    server = await (kind === 'redis'
      ? startRedis({ directory: folder.path })
      : startEmbedded(folder.path, [{ name: 'broker', template: 'broker' }]));
    settings = { url: kind === 'redis' ? server.url : `${server.url}/broker`, namespace };
  });
  afterAll(async () => {
    await server.close();
    folder.remove();
  });

  const newId = () => `N${++nodes}`;
  const packet = (to: string, nonce: string) => ({ type: 'welcome', from: 'C', to, nonce, identity: 'i' }) as const;

  function open(self: string, handle = async () => {}) {
    const received: string[] = [];
    const connected = vi.fn();
    const broker = new Broker({
      settings,
      self,
      concurrency: 16,
      log: createLogger(self, 'silent'),
      deliver(delivered) {
        received.push((delivered as { nonce: string }).nonce);
        return handle();
      },
      connected,
    });
    onTestFinished(() => broker.close());
    return { broker, received, connected };
  }

  async function connect(self: string, handle?: () => Promise<void>) {
    const opened = open(self, handle);
    await expect.poll(() => opened.connected, soon).toHaveBeenCalled();
    return opened;
  }

  async function jobsHeld(node: string) {
    let held = 0;
    await withInboxes(settings, [node], async (inbox) => {
      held = await (inbox as Queue).getJobCountByTypes();
    });
    return held;
  }

  /** Leaves jobs active and locked, as a killed node does. */
  async function abandon(node: string, nonces: string[]) {
    const { broker, received } = await connect(node, never);
    for (const nonce of nonces) await broker.publish(packet(node, nonce));
    await expect.poll(() => received, soon).toEqual(nonces);
    broker.close();
  }

  function plainWorker(node: string, handle: () => Promise<void>, options: object) {
    const worker =
      kind === 'redis'
        ? new Worker(node, handle, { ...options, prefix: namespace, connection: { url: settings.url } })
        : new Worker(node, handle, { ...options, connection: settings.url }, createPostgresBackend);
    onTestFinished(() => worker.close(true));
    return worker.on('error', ignore);
  }

  test("a dead worker's jobs are taken over in order, without waiting for their locks, and removed", async () => {
    const node = newId();
    const nonces = [...'abcdefghijkl'];
    // Jobs that share a millisecond must keep their order too.
    const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now());
    await abandon(node, nonces).finally(() => clock.mockRestore());
    expect(await jobsHeld(node)).toBe(nonces.length);
    expect((await connect(node)).received).toEqual(nonces);
    expect(await jobsHeld(node)).toBe(0);
  });

  test('a job that nobody takes over is removed by the check for stalled jobs, and not run again', async () => {
    const node = newId();
    const handle = vi.fn(never);
    // One slot plays the dead worker, and the other the living one that finds its job.
    const stalling = { concurrency: 2, lockDuration: 50, stalledInterval: 50, skipLockRenewal: true };
    plainWorker(node, handle, { ...workerOptions, ...stalling });
    await withInboxes(settings, [node], (inbox) => inbox.add('welcome', packet(node, 'a')));
    await expect.poll(() => jobsHeld(node), soon).toBe(0);
    expect(handle).toHaveBeenCalledOnce();
  });

  test('a job that fails or cannot be read is not kept', async () => {
    const node = newId();
    const { broker, received } = await connect(node, () => Promise.reject(new Error('no')));
    await withInboxes(settings, [node], (inbox) => inbox.add('range', { type: 'range' } as never));
    await broker.publish(packet(node, 'a'));
    await expect.poll(() => jobsHeld(node), soon).toBe(0);
    expect(received).toEqual(['a']);
  });

  test('dropping jobs takes active and waiting ones, and never pauses the inbox', async () => {
    const node = newId();
    await abandon(node, ['active']);
    await withInboxes(settings, [node], (inbox) => inbox.add('welcome', packet(node, 'waiting')));
    const pause = vi.spyOn(Queue.prototype, 'pause');
    onTestFinished(() => pause.mockRestore());
    await dropJobs(settings, [node]);
    expect(await jobsHeld(node)).toBe(0);
    expect(pause).not.toHaveBeenCalled();
  });

  test('an inbox that was first used during an outage works after it', async () => {
    const [node, peer] = [newId(), newId()];
    const { broker } = await connect(node);
    await server.crash();
    await broker.publish(packet(peer, 'lost'));
    await server.start();
    const { received } = await connect(peer);
    await vi.waitFor(async () => {
      await broker.publish(packet(peer, 'sent'));
      expect(received).toContain('sent');
    }, soon);
    expect(received).not.toContain('lost');
  });

  test('a node that starts during an outage connects after it, with nothing to send', async () => {
    const node = newId();
    await server.crash();
    const { broker, received, connected } = open(node);
    await server.start();
    await expect.poll(() => connected, soon).toHaveBeenCalled();
    await broker.publish(packet(node, 'a'));
    await expect.poll(() => received, soon).toEqual(['a']);
  });

  test('a worker that is made just as an outage begins works after it', async () => {
    const node = newId();
    await abandon(node, ['a']);
    const crash = vi.fn(async () => {}).mockImplementationOnce(() => server.crash());
    const { broker, received, connected } = open(node, crash);
    await expect.poll(() => connected, soon).toHaveBeenCalled();
    await server.start();
    await vi.waitFor(async () => {
      await broker.publish(packet(node, 'b'));
      expect(received).toContain('b');
    }, soon);
  });

  if (kind === 'redis')
    test('a worker rests while Redis is out of memory, and goes on after', async () => {
      const node = newId();
      await withInboxes(settings, [node], (inbox) => inbox.add('welcome', packet(node, 'a')));
      const redis = new Redis(settings.url);
      const pause = vi.spyOn(Worker.prototype, 'pause');
      onTestFinished(async () => {
        pause.mockRestore();
        await redis.config('SET', 'maxmemory', '0');
        redis.disconnect();
      });
      await redis.config('SET', 'maxmemory', '1');
      const { received } = open(node);
      await expect.poll(() => pause.mock.calls.length, soon).toBeGreaterThan(2);
      const refusals = Number((await redis.info('errorstats')).match(/OOM:count=(\d+)/)?.[1]);
      expect(refusals).toBeLessThan(10 * pause.mock.calls.length);
      await redis.config('SET', 'maxmemory', '0');
      await expect.poll(() => received, soon).toEqual(['a']);
    });

  test('finished jobs leave only a short log of events behind, and a wipe leaves nothing', async () => {
    const node = newId();
    const { broker } = await connect(node);
    for (let sent = 0; sent < 200; sent++) await broker.publish(packet(node, 'a'));
    await expect.poll(() => jobsHeld(node), soon).toBe(0);
    broker.close();
    // Each job logs four events or more.
    expect((await leftOf(node)).events).toBeLessThan(400);
    await wipeBroker(settings, [node]);
    expect(await leftOf(node)).toEqual({ events: 0, others: [] });
  });

  async function leftOf(node: string) {
    if (kind === 'redis') {
      const redis = new Redis(settings.url);
      onTestFinished(() => redis.disconnect());
      return { events: await redis.xlen(`${namespace}:${node}:events`), others: await redis.keys(`*:${node}:*`) };
    }
    const client = new pg.Client(settings.url);
    await client.connect();
    onTestFinished(() => client.end());
    const rowsOf = async (table: string) => (await client.query(`SELECT FROM ${table} WHERE queue = $1`, [node])).rows;
    return { events: (await rowsOf('bullmq.event')).length, others: await rowsOf('bullmq.job') };
  }
});
