// From a SIGKILL until the transfer that it interrupted reads settled, the restart included.
// Usage: npm run bench:recovery [-- --embedded --runs 20 --back-to-back]
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { startNetwork } from '../../services/test-kit/index.ts';
import { median, percentile, printTable, whole } from './rig/figures.ts';

const { values } = parseArgs({
  options: {
    embedded: { type: 'boolean' },
    runs: { type: 'string', default: '20' },
    'back-to-back': { type: 'boolean' },
  },
});

/** The supervisor loads a spare process after each restart. Back to back, a kill finds it still loading. */
const restMs = values['back-to-back'] ? 0 : 1_500;
const crashes = [
  ['A', 'apply:before-commit'],
  ['A', 'apply:after-commit'],
  ['C', 'send:before-publish'],
  ['C', 'release:before-commit'],
] as const;

const network = await startNetwork({ backend: values.embedded ? 'embedded' : 'servers' });
try {
  let killedAtMs = 0;
  network.control.watch((event) => {
    if (event.type === 'crashed') killedAtMs = event.atMs;
  });
  const rows = [];
  for (const [node, point] of crashes) {
    const durationsMs = [];
    for (let run = 0; run < Number(values.runs); run++) {
      await network.settled();
      await sleep(restMs);
      await network.inject({ type: 'crash-at', node, point });
      const id = `${point}-${run}`;
      // The client's own pauses between retries are no part of the recovery, so the time comes from the database.
      await network.transfer({ id, from: 'A1', to: 'A2', amount: 0.01, route: node === 'C' ? 'holding' : 'direct' });
      await network.crashed(node);
      await network.settled();
      const [{ atMs }] = await network.sql(
        'C',
        'SELECT extract(epoch FROM max(at))::float8 * 1000 AS "atMs" FROM processed',
      );
      if ((await network.client.getTransfer(id)).status !== 'settled') throw new Error(`${id} did not settle`);
      durationsMs.push(atMs - killedAtMs);
    }
    rows.push([
      `${node} at ${point}`,
      ...[median(durationsMs), percentile(durationsMs, 0.95), Math.max(...durationsMs)].map(whole),
    ]);
  }
  printTable(['SIGKILL', 'Median ms', '95th percentile', 'Longest'], rows);
  if (!(await network.audit()).ok) throw new Error('The audit failed');
} finally {
  await network.dispose();
}
