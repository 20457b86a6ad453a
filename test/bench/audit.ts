// Times a full audit, and the live audit's rounds under load. Run `npm run build` first.
//   npx tsx test/bench/audit.ts [--transfers 1000000] [--route direct] [--backend servers]
import { parseArgs } from 'node:util';
import { Auditor } from '../../services/console/audit/auditor.ts';
import { NodeDatabases } from '../../services/console/databases.ts';
import { startNetwork } from '../../services/testing/index.ts';
import { benchNetwork, randomTransfers } from './rig/workload.ts';

const { values: options } = parseArgs({
  options: {
    transfers: { type: 'string', default: '1000000' },
    route: { type: 'string', default: 'direct' },
    backend: { type: 'string', default: 'servers' },
  },
});
const batchSize = 2_000;
const patienceMs = 1_800_000;

const network = await startNetwork({
  backend: options.backend,
  definition: benchNetwork(1_000),
  timeoutMs: patienceMs,
});
const databases = new NodeDatabases(network.control, patienceMs);
const auditor = new Auditor(network.definition, databases);

/** The CPU time is the auditor's own. The databases do their share in other processes. */
async function timed(work) {
  const [startMs, cpuBefore] = [performance.now(), process.cpuUsage()];
  const result = await work();
  const { user, system } = process.cpuUsage(cpuBefore);
  return { result, wallMs: Math.round(performance.now() - startMs), cpuMs: Math.round((user + system) / 1000) };
}

async function load() {
  const transfer = randomTransfers({ route: options.route });
  for (let left = Number(options.transfers); left > 0; left -= batchSize) {
    await network.batch(Array.from({ length: Math.min(left, batchSize) }, transfer));
  }
  await network.settled();
}

/** Asks as an open page does, until the load has settled. */
async function watch(loading) {
  let [busyMs, last, over] = [0, undefined, false];
  const verdicts = new Set();
  loading.finally(() => (over = true)).catch(() => {});
  while (!over) {
    const startMs = performance.now();
    last = await auditor.live();
    busyMs += performance.now() - startMs;
    verdicts.add(last);
    await new Promise((resolve) => setTimeout(resolve, 250));
  }
  if ([...verdicts].some(({ ok }) => !ok)) throw new Error('The live audit failed');
  return { busyMs: Math.round(busyMs), rounds: verdicts.size, unchecked: last.unchecked };
}

try {
  const loading = timed(load);
  const [{ wallMs: loadMs }, live] = await Promise.all([loading, watch(loading)]);
  console.log('live audit under load', { loadMs, ...live });
  for (const run of [1, 2, 3]) {
    const { result, ...times } = await timed(() => auditor.full());
    if (!result.ok) throw new Error(`The audit failed: ${result.violations[0].message}`);
    console.log(`full audit ${run}`, {
      ...times,
      transfers: result.checked.transfers,
      rssMb: Math.round(process.memoryUsage.rss() / 2 ** 20),
    });
  }
} finally {
  await databases.close();
  await network.dispose();
}
