import type { AuditSource, NodeTotals } from '../../shared/audit/source.ts';
import type { MemoryStore } from '../../shared/sim/memory-store.ts';

/** Snapshots come from `sampled`, and history from `now`, which may have moved on since. */
export function memorySource(sampled: MemoryStore, now = sampled): AuditSource {
  const sum = (amounts: bigint[]) => amounts.reduce((total, amount) => total + amount, 0n);
  const between = <Row extends { position: number }>(rows: Iterable<Row>, after: number, through: number) =>
    [...rows].filter(({ position }) => position > after && position <= through);
  return {
    snapshot(withDetails): NodeTotals {
      const accounts = [...sampled.accounts.values()];
      const dispensed = [...sampled.withdrawals.values()].filter(({ status }) => status === 'dispensed');
      return {
        ...sampled.node,
        links: sampled.links,
        accountCount: accounts.length,
        balanceTotal: sum(accounts.map(({ balance }) => balance)),
        openingTotal: sum([...sampled.listings.values()].map(({ opening }) => opening)),
        details: withDetails ? { accounts, strayEntries: [], dispensed, advances: sampled.advances } : undefined,
      };
    },
    entries: (after, through) => between(now.entries, after, through),
    transfers: (after, through) => between(now.transfers.values(), after, through),
    outbox: (peer, after, through) => now.messages(peer, after, through),
    token: (peer, seq) => now.messages(peer, seq - 1, seq)[0]?.token ?? null,
  };
}
