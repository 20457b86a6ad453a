import { describe, expect, test } from 'vitest';
import { fullAudit } from '../../shared/audit/full-audit.ts';
import { LiveAudit } from '../../shared/audit/live-audit.ts';
import { carryOut, carryOutNow } from '../../shared/audit/reading.ts';
import type { AuditSource } from '../../shared/audit/source.ts';
import { Books } from '../../shared/model/books.ts';
import { type Network, nodesOf } from '../../shared/model/network.ts';
import type { Entry } from '../../shared/model/records.ts';
import { createProtocol } from '../../shared/protocol/protocol.ts';
import { statusOf } from '../../shared/protocol/status.ts';
import type { MemoryStore } from '../../shared/sim/memory-store.ts';
import { Random } from '../../shared/sim/random.ts';
import { simulate } from '../../shared/sim/simulate.ts';
import { simulatedNetwork as network } from '../../shared/sim/workload.ts';
import { copyAt, logOf } from './commit-log.ts';
import { memorySource } from './memory-source.ts';

// The histories come from the simulator, faults and all. A store can be wound back to any of its commits.

type Stores = (node: string) => MemoryStore;

const nodes = nodesOf(network);

function history(seed: number, transfers = 60): Stores {
  const { world } = simulate({ boot: createProtocol, statusOf }, { seed, transfers });
  return (node) => world.simulatedNode(node).store;
}

function woundBack(stores: Stores, commitsOf: (store: MemoryStore, node: string) => number): Stores {
  const copies = new Map(nodes.map((node) => [node, copyAt(stores(node), node, commitsOf(stores(node), node))]));
  return (node) => copies.get(node) as MemoryStore;
}

const copyOf = (stores: Stores) => woundBack(stores, (store) => logOf(store).length);

function audit(sampled: Stores, now = sampled, as: Network = network) {
  return carryOutNow(fullAudit(as), (node) => memorySource(sampled(node), now(node)));
}

const histories = Array.from({ length: 40 }, (_, seed) => history(seed));
const long = history(1, 800);
const entriesOf = (stores: Stores) => nodes.flatMap((node) => stores(node).entries);

describe('a full audit', () => {
  test('raises no false alarm, however far apart the nodes were sampled', () => {
    const random = new Random(1);
    for (const stores of [...histories, long]) {
      for (let sample = 0; sample < 10; sample++) {
        const sampled = woundBack(stores, (store) => random.between(0, logOf(store).length));
        const { violations, inFlight } = audit(sampled, stores);
        expect(violations).toEqual([]);

        const clearing = sampled('C');
        const books = new Books({ network, id: 'C' }, clearing.read({ steps: [...clearing.transfers.keys()] }));
        const pending = [...clearing.transfers.values()].filter((one) => statusOf(books, one).status === 'pending');
        expect(inFlight).toBe(pending.reduce((sum, { amount }) => sum + amount, 0n));
      }
    }
  });

  /** Changes one entry as a wrong handler would have: positions and balances all follow suit. */
  function rewrite(stores: Stores, node: string, target: Entry, replacements: Entry[]): Stores {
    const damaged = copyOf(stores);
    const store = damaged(node);
    for (const account of store.accounts.values())
      store.accounts.set(account.id, { ...account, balance: account.opening });
    for (const entry of store.entries.splice(0).flatMap((one) => (one === target ? replacements : [one]))) {
      const account = store.accounts.get(entry.account);
      if (!account) throw new Error(`There is no account ${entry.account}`);
      store.accounts.set(account.id, { ...account, balance: account.balance + entry.amount });
      store.entries.push({ ...entry, position: store.entries.length + 1, balance: account.balance + entry.amount });
    }
    store.node = { ...store.node, entryCount: store.entries.length };
    return damaged;
  }

  const kinds = [
    'debit',
    'credit',
    'refund',
    'requested',
    'confirmed',
    'refused',
    'released',
    'withdrawal',
    'reversal',
    'penalty',
    'cash',
  ];

  test.each(kinds)('names a %s entry that is lost, doubled, altered or misplaced', (kind) => {
    const places = [long, ...histories].flatMap((stores) =>
      nodes.flatMap((node) => {
        const entry = stores(node).entries.find((one) => one.kind === kind);
        return entry ? [{ stores, node, entry }] : [];
      }),
    );
    expect(places.length).toBeGreaterThan(0);
    for (const { stores, node, entry } of places.slice(0, 6)) {
      const elsewhere = network.accounts.find(({ id, bank }) => bank === node && id !== entry.account)?.id;
      const misplaced = elsewhere ? [[{ ...entry, account: elsewhere }]] : [];
      for (const replacements of [[], [entry, entry], [{ ...entry, amount: entry.amount + 1n }], ...misplaced]) {
        const { violations } = audit(rewrite(stores, node, entry, replacements));
        const named = violations
          .filter(({ kind }) => kind !== 'overdraft')
          .map((one) => one.transfer ?? one.withdrawal);
        expect(named).toContain(entry.reference);
      }
    }
  });

  test('finds an account that went below zero with no overdraft', () => {
    const damaged = copyOf(long);
    const store = nodes.map(damaged).find(({ entries }) => entries.some(({ balance }) => balance < 0n)) as MemoryStore;
    for (const account of store.accounts.values()) store.accounts.set(account.id, { ...account, overdraft: false });
    expect(new Set(audit(damaged).violations.map(({ kind }) => kind))).toEqual(new Set(['overdraft']));
  });

  test('finds a penalty of the wrong size', () => {
    const stores = histories.find((one) => entriesOf(one).some(({ kind }) => kind === 'penalty')) as Stores;
    const { violations } = audit(stores, stores, { ...network, overdraftPenalty: 30_00n });
    expect(violations[0]?.message).toMatch(/the penalty due is 30.00, but the account paid 25.00/);
  });

  test('finds, after healing, an offline limit that only several withdrawals together broke', () => {
    const atms = network.atms.map((atm) => ({ ...atm, offlineLimit: 150_00n }));
    const violations = [long, ...histories].flatMap((stores) => audit(stores, stores, { ...network, atms }).violations);
    expect(new Set(violations.map(({ kind }) => kind))).toEqual(new Set(['offline-limit']));
    expect(violations.some(({ amount }) => amount <= 150_00n)).toBe(true);
  });

  test.each(['A', 'C'])('finds that %s was restored from an old backup', (restored) => {
    const stores = woundBack(long, (store, node) => Math.floor(logOf(store).length / (node === restored ? 2 : 1)));
    expect(audit(stores).violations[0]).toMatchObject({ kind: 'diverged', node: restored });
  });

  test('finds a history that has grown back to the same length with other messages', () => {
    const damaged = copyOf(long);
    const outbox = damaged('C').outbox;
    outbox.set('A', outbox.get('A')?.map((queued) => ({ ...queued, token: 'other' })) ?? []);
    expect(audit(damaged).violations).toMatchObject([
      { kind: 'diverged', queue: 'Q1', message: expect.stringContaining('different') },
    ]);
  });

  test('keeps its report short when everything is wrong', () => {
    const damaged = copyOf(long);
    damaged('A').entries.length = 0;
    const { violations, truncated } = audit(damaged);
    expect(truncated).toBe(true);
    expect(violations.filter(({ kind }) => kind === 'transfer')).toHaveLength(25);
  });

  test('reports progress to the end, and stops when told to', async () => {
    const sources = (node: string) => memorySource(long(node));
    const shares: number[] = [];
    await carryOut(fullAudit(network), sources, { onProgress: ({ done, total }) => shares.push(done / total) });
    expect(shares).toEqual(shares.toSorted());
    expect(shares.at(-1)).toBe(1);

    const stop = new AbortController();
    const stopped = carryOut(fullAudit(network), sources, { signal: stop.signal, onProgress: () => stop.abort() });
    await expect(stopped).rejects.toThrow(/abort/);
  });
});

describe('the live audit', () => {
  /** Each snapshot finds its node some commits further on. B may be held back, so that a backlog builds up. */
  function playing(stores: Stores, maxStride: number, { holdB = false } = {}) {
    const random = new Random(2);
    const replayed = woundBack(stores, () => 0);
    const seen = {
      rows: 0,
      finished: () => nodes.every((node) => logOf(replayed(node)).length === logOf(stores(node)).length),
    };
    const sources = (node: string): AuditSource => {
      const store = replayed(node);
      const source = memorySource(store, stores(node));
      const counted = <Rows>(rows: Rows, after: number, through: number) => {
        seen.rows += through - after;
        return rows;
      };
      return {
        ...source,
        snapshot(withDetails) {
          const stride = holdB && node === 'B' ? 0 : random.between(0, maxStride);
          for (const changes of logOf(stores(node)).slice(logOf(store).length).slice(0, stride)) store.commit(changes);
          return source.snapshot(withDetails);
        },
        entries: (after, through) => counted(source.entries(after, through), after, through),
        outbox: (peer, after, through) => counted(source.outbox(peer, after, through), after, through),
      };
    };
    return { sources, seen };
  }

  test('follows a history in steps with no false alarm, and checks every transfer', () => {
    for (const stores of histories) {
      const live = new LiveAudit(network);
      const { sources, seen } = playing(stores, 5);
      while (!seen.finished()) expect(carryOutNow(live.round(), sources).violations).toEqual([]);
      const transfers = stores('C').transfers.size;
      expect(carryOutNow(live.round(), sources)).toMatchObject({
        transfers,
        checkedTransfers: transfers,
        unprocessed: 0n,
      });
    }
  });

  test('reads nothing when nothing is new, however long the backlog', () => {
    const live = new LiveAudit(network);
    const { sources, seen } = playing(long, 100_000, { holdB: true });
    for (let round = 0; round < 3; round++) carryOutNow(live.round(), sources);
    seen.rows = 0;
    expect(carryOutNow(live.round(), sources).ok).toBe(true);
    expect(seen.rows).toBe(0);
  });

  test('samples when too much is new, and says so until a full audit has checked the rest', () => {
    const live = new LiveAudit(network, 30);
    const { sources, seen } = playing(long, 20);
    const reports = [];
    while (!seen.finished()) reports.push(carryOutNow(live.round(), sources));
    expect(reports.flatMap(({ violations }) => violations)).toEqual([]);
    expect(reports.some(({ sampled }) => sampled)).toBe(true);
    expect(reports.at(-1)?.checkedTransfers).toBeGreaterThan(0);
    expect(reports.at(-1)?.checkedTransfers).toBeLessThan(long('C').transfers.size);

    live.adopt(audit(long));
    expect(carryOutNow(live.round(), sources)).toMatchObject({ ok: true, checkedTransfers: long('C').transfers.size });
  });

  test('remembers a fault in history that it will not read again', () => {
    const damaged = copyOf(long);
    const { entries } = damaged('A');
    const index = entries.findLastIndex(({ kind }) => kind === 'debit');
    const entry = entries[index] as Entry;
    entries[index] = { ...entry, reference: 'forged' };
    const live = new LiveAudit(network, 200);
    const { sources, seen } = playing(damaged, 5);
    while (!seen.finished()) carryOutNow(live.round(), sources);
    const { violations } = carryOutNow(live.round(), sources);
    expect(violations.map(({ transfer }) => transfer).sort()).toEqual(['forged', entry.reference]);
  });
});
