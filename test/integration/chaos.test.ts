import { expect, test } from 'vitest';
import { chaosKinds, serverChaosKinds } from '../../services/test-kit/chaos/kinds.ts';
import { chaosNetworkOptions, runChaos } from '../../services/test-kit/chaos/run-chaos.ts';
import { embedded, networkForTest, ownBackend } from './support/networks.ts';

test('a short chaos run loses and doubles nothing', { timeout: 600_000 }, async () => {
  const kinds = chaosKinds.filter((kind) => !(embedded && serverChaosKinds.includes(kind)));
  const network = await networkForTest({ ...chaosNetworkOptions(kinds), backend: ownBackend });
  const goals = { seconds: 0, transfers: 1_000, kills: embedded ? 7 : 14 };
  const report = await runChaos(network, { seed: 1, goals, rate: 250, kinds });
  expect(report).toMatchObject({ ok: true, problems: [], audit: { violations: [] } });
  for (const count of Object.values(report.transfers)) expect(count).toBeGreaterThan(0);
  expect(report.withdrawals.dispensed).toBeGreaterThan(0);
});
