import { type AuditReport, fullAudit } from '../../audit/full-audit.ts';
import { carryOutNow } from '../../audit/reading.ts';
import type { AuditSource } from '../../audit/source.ts';
import type { MemoryStore } from '../memory-store.ts';
import type { World } from '../world.ts';

/** Runs the real system's auditor on the simulator's in-memory databases. */
export function auditWorld({ network, ledgers }: World): AuditReport {
  return carryOutNow(fullAudit(network), (node) => sourceOf(ledgers.of(node)));
}

/** Reports the auditor's findings as violations. Use it as a `Program`'s `checkSettled`, the check at a run's end. */
export function checkAudit(world: World): void {
  for (const { message } of auditWorld(world).violations) world.ledgers.violate('audit', message);
}

export function sourceOf(store: MemoryStore): AuditSource {
  const transfers = [...store.transfers.values()];
  return {
    snapshot: (withDetails) => {
      const accounts = [...store.accounts.values()];
      const dispensed = [...store.withdrawals.values()].filter(({ status }) => status === 'dispensed');
      return {
        entryCount: store.node.entryCount,
        transferCount: store.node.transferCount,
        links: store.links,
        accountCount: accounts.length,
        balanceTotal: accounts.reduce((sum, { balance }) => sum + balance, 0n),
        openingTotal: [...store.listings.values()].reduce((sum, { opening }) => sum + opening, 0n),
        details: withDetails ? { accounts, strayEntries: [], dispensed, advances: store.advances } : undefined,
      };
    },
    entries: (after, through) => store.entries.slice(after, through),
    transfers: (after, through) => transfers.slice(after, through),
    outbox: (peer, after, through) => store.messages(peer, after, through),
    token: (peer, seq) => store.outbox.get(peer)?.[seq - 1]?.token ?? null,
  };
}
