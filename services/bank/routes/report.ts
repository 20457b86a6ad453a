import { nodeReport } from '../../../shared/api/node-report.ts';
import type { Server } from '../../../shared/http/server.ts';
import { findAtm } from '../../../shared/model/network.ts';
import type { AtmMode } from '../../../shared/model/records.ts';
import { isCutOff } from '../../../shared/protocol/atm/withdraw.ts';
import type { RunningNode } from '../running-node.ts';

export function addReportRoute(server: Server, node: RunningNode): void {
  const { id, network, senders } = node.memory;
  server.get('/v1/node/metrics', async () => (await node.settlingTimes?.text()) ?? '');
  server.get('/v1/node', { schema: { response: { 200: nodeReport } } }, async () => ({
    id,
    pid: process.pid,
    mode: findAtm(network, id) && (await modeOf(node)),
    database: { trouble: await node.store.writeTrouble(), up: node.database.up },
    broker: node.brokerHealth,
    rssBytes: process.memoryUsage.rss(),
    senders: [...senders].map(([peer, { state, sent, inFlight, silentMs }]) => {
      const resent = node.sendCounts.get(peer)?.resent ?? 0;
      return { peer, state, sent, rangesInFlight: inFlight.length, silentMs, resent };
    }),
  }));
}

/** Whether the ATM asks banks (`normal`) or decides alone (`partition`). Undefined if its database is down. */
async function modeOf(node: RunningNode): Promise<AtmMode | undefined> {
  if (isCutOff(node.memory)) return 'partition';
  const books = await node.interpreter.read({}).catch(() => undefined);
  return books && (books.node.silentBanks.length > 0 ? 'partition' : 'normal');
}
