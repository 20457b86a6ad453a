import { expect, test, vi } from 'vitest';
import { Broker } from '../../shared/bullmq/broker.ts';
import { createLogger } from '../../shared/runtime/logger.ts';

const add = vi.hoisted(() => vi.fn(() => new Promise(() => {})));
vi.mock('../../shared/bullmq/backend.ts', () => ({
  openBackend: () => ({
    inbox: () => ({ add, waitUntilReady: async () => {}, close: async () => {} }),
    close: () => {},
  }),
}));

test('a publish that the broker never answers ends when the node is cut off', { timeout: 10_000 }, async () => {
  const broker = new Broker({
    settings: { url: 'postgres://unused', namespace: 'test' },
    self: 'C',
    concurrency: 1,
    log: createLogger('C', 'silent'),
    deliver: async () => {},
    connected: () => {},
  });
  const publishing = broker.publish({ type: 'welcome', from: 'C', to: 'A', nonce: 'n', identity: 'i' });
  await vi.waitUntil(() => add.mock.calls.length > 0, 5_000);
  broker.close();
  await expect(publishing).resolves.toBeUndefined();
});
