import { expect, test } from 'vitest';
import { Books } from '../../shared/model/books.ts';
import type { Message } from '../../shared/model/messages.ts';
import { withdrawalReference } from '../../shared/model/records.ts';
import type { Changes, ReadSet, Rows } from '../../shared/model/store.ts';
import { programOf } from '../../shared/safeguards/program-of.ts';
import { replay } from '../../shared/sim/replay.ts';
import { simulate } from '../../shared/sim/simulate.ts';
import { simulatedNetwork as network } from '../../shared/sim/workload.ts';

export interface Store {
  read(readSet: ReadSet): Rows | Promise<Rows>;
  transact(readSet: ReadSet, decide: (rows: Rows) => Changes): unknown;
}

const payment = { id: 't1', from: 'alice', to: 'A1', amount: 10_00n };
const credit = (id: string): Message => ({ kind: 'credit', ...payment, id });
const banks = { payerBank: 'C', payeeBank: 'A' };
const record = {
  ...payment,
  ...banks,
  route: 'holding',
  memo: null,
  refusal: null,
  debitSeq: null,
  creditSeq: 1,
} as const;
const step = { transfer: 't1', kind: 'released', seq: 1, reason: null } as const;

/** No store promises an order of rows, apart from messages. */
function sorted({ node, outbox, ...tables }: Rows) {
  const key = (row: object) =>
    String(['peer', 'atm', 'id', 'transfer', 'kind'].map((field) => Reflect.get(row, field)));
  const sort = (rows: readonly object[]) => rows.toSorted((one, other) => key(one).localeCompare(key(other)));
  return { ...Object.fromEntries(Object.entries(tables).map(([name, rows]) => [name, sort(rows)])), outbox };
}

/** What the protocol relies on in a store. `open` gives a fresh database of one node of the simulated network. */
export function testStore(open: (node: string) => Store | Promise<Store>): void {
  async function fresh(id = 'C') {
    const store = await open(id);
    const write = async (readSet: ReadSet, decide: (books: Books) => unknown, token = 'token') => {
      await store.transact(readSet, (rows) => {
        const books = new Books({ network, id }, rows, token);
        decide(books);
        return books.changes();
      });
    };
    return { write, read: async (readSet: ReadSet) => store.read(readSet) };
  }

  test('loads the node, its links and what is named, once each, and nothing else', async () => {
    const { read } = await fresh();
    const bare = await read({});
    expect(bare).toMatchObject({ accounts: [], listings: [], transfers: [], steps: [], withdrawals: [], outbox: null });
    expect(bare.node).toMatchObject({ identity: bare.node.nonce, entryCount: 0, transferCount: 0, silentBanks: [] });
    expect(bare.links.map(({ peer }) => peer).sort()).toEqual(['A', 'ATM1', 'ATM2', 'B', 'C']);
    const named = await read({ accounts: ['bob', 'bob', 'A1', 'nobody'], listings: ['A1', 'A1'], transfers: ['t1'] });
    expect(named.accounts).toEqual([
      { id: 'bob', opening: 500_00n, balance: 500_00n, overdraft: false, closed: false },
    ]);
    expect([named.listings.map(({ bank }) => bank), named.transfers]).toEqual([['A'], []]);
  });

  test('keeps balances beyond 64 bits, and any text, exactly', async () => {
    const { read, write } = await fresh();
    const odd = { ...record, id: `'"\\{,} NULL`, memo: 'tab\t line\n é 😀 \\N' };
    await write({ accounts: ['bob'] }, (books) => {
      for (const _time of [1, 2, 3]) books.post('bob', 2n ** 62n, 'credit', odd.id);
      books.recordTransfer({ ...odd });
      books.enqueue('A', credit(odd.id));
    });
    const rows = await read({ accounts: ['bob'], transfers: [odd.id], outbox: { peer: 'A', after: 0, limit: 1 } });
    expect(rows.accounts[0]?.balance).toBe(3n * 2n ** 62n + 500_00n);
    expect([rows.transfers, rows.outbox?.messages[0]?.message]).toEqual([[{ ...odd, position: 1 }], credit(odd.id)]);
    expect(rows.node).toMatchObject({ entryCount: 3, transferCount: 1 });
  });

  test('gives any slice of an outbox, with the token of the position before it', async () => {
    const { read, write } = await fresh();
    const tokens = ['', 'x', 'x', 'x', 'y', 'z', 'z'];
    for (const token of ['x', 'y', 'z']) {
      await write(
        {},
        (books) => tokens.map((own, seq) => own === token && books.enqueue('A', credit(`t${seq}`))),
        token,
      );
    }
    const all = tokens.map((token, seq) => ({ seq, token, message: credit(`t${seq}`) }));
    for (let after = 0; after <= tokens.length; after++) {
      for (const limit of [0, 1, 2, 100]) {
        expect((await read({ outbox: { peer: 'A', after, limit } })).outbox, `${limit} after ${after}`).toEqual({
          after: after < tokens.length ? { seq: after, token: tokens[after] } : null,
          messages: all.slice(after + 1, after + 1 + limit),
        });
      }
    }
    expect((await read({ outbox: { peer: 'B', after: 0, limit: 9 } })).outbox?.messages).toEqual([]);
  });

  test('gives a sender that keeps up each commit in turn, and the same again for a resend', async () => {
    const { read, write } = await fresh();
    const all = [{ seq: 0, token: '', message: credit('') }];
    const expectSlice = async (after: number, limit: number) => {
      const { outbox, links } = await read({ outbox: { peer: 'A', after, limit } });
      const messages = all.slice(after + 1, after + 1 + limit);
      expect(outbox).toEqual({ after: { seq: after, token: all[after]?.token }, messages });
      expect(links.find(({ peer }) => peer === 'A')?.head).toBe(all.length - 1);
      return after + messages.length;
    };
    let sent = await expectSlice(0, 3);
    for (const [round, count] of [1, 2, 5, 1, 1, 4].entries()) {
      const token = `round${round}`;
      const enqueue = (books: Books) => {
        const message = credit(`t${all.length}`);
        all.push({ seq: books.enqueue('A', message), token, message });
      };
      await write({}, (books) => Array.from({ length: count }, () => enqueue(books)), token);
      if (round !== 3) sent = await expectSlice(sent, 3);
      if (round === 4) sent = await expectSlice(2, 100);
    }
  });

  test('finds the withdrawals that are still asking', async () => {
    const { read, write } = await fresh('ATM1');
    const asking = (id: string) =>
      ({
        id,
        atm: 'ATM1',
        bank: 'A',
        account: 'A1',
        amount: 5n,
        status: 'asking',
        mode: 'normal',
        reason: null,
      }) as const;
    await write({}, (books) => ['w1', 'w2'].map((id) => books.saveWithdrawal(asking(id))));
    await write({}, (books) => books.saveWithdrawal({ ...asking('w1'), status: 'dispensed' }));
    expect((await read({ asking: true })).withdrawals).toEqual([asking('w2')]);
    expect((await read({ withdrawals: ['ATM1/w1'] })).withdrawals).toMatchObject([{ status: 'dispensed' }]);
  });

  test('writes nothing of a transaction that throws or breaks a constraint, and leaves no gap', async () => {
    const { read, write } = await fresh();
    await write({}, (books) => [books.recordTransfer({ ...record }), books.recordStep(step)]);
    const readSet = { accounts: ['alice', 'bob'], transfers: ['t2'], outbox: { peer: 'A', after: 0, limit: 9 } };
    const before = await read(readSet);
    const mistakes: Record<string, (books: Books) => unknown> = {
      'an error': () => expect.fail('thrown by the rule'),
      'an overdraft': (books) => books.post('bob', -500_01n, 'debit', 't2'),
      'a stored key': (books) => books.recordTransfer({ ...record }),
      'a key twice': (books) => [1, 2].map(() => books.recordTransfer({ ...record, id: 't2' })),
      'a stored step': (books) => books.recordStep(step),
      'a step twice': (books) => [1, 2].map(() => books.recordStep({ ...step, kind: 'bounced' })),
    };
    for (const [name, mistake] of Object.entries(mistakes)) {
      const attempt = write(readSet, (books) => {
        books.post('alice', 1n, 'credit', 't2');
        books.enqueue('A', credit('t2'));
        mistake(books);
      });
      await expect(attempt, name).rejects.toThrow();
      expect(sorted(await read(readSet)), name).toEqual(sorted(before));
    }
    await write({}, (books) => expect(books.enqueue('A', credit('t3'))).toBe(1));
  });

  test('runs transactions one after another', async () => {
    const { read, write } = await fresh();
    const add = () => write({ accounts: ['bob'] }, (books) => books.post('bob', 1n, 'credit', 't1'));
    await Promise.all(Array.from({ length: 20 }, add));
    expect((await read({ accounts: ['bob'] })).accounts[0]?.balance).toBe(500_20n);
  });

  test.each(['C', 'A', 'ATM1'])('holds the rows of %s after the commits of a simulated run', async (node) => {
    const { script } = simulate(programOf(), { seed: 3, transfers: 40, keepMoves: true }).world;
    const commits: Changes[] = [];
    const simulated = replay(programOf(), script, ({ observers }) => {
      observers.push({ happened: (it) => it.type === 'committed' && it.node === node && commits.push(it.changes) });
    }).simulatedNode(node).store;
    const store = await open(node);
    for (const changes of commits)
      await store.transact({ accounts: changes.accounts.map(({ id }) => id) }, () => changes);
    for (const { peer } of simulated.links) {
      const readSet = {
        accounts: [...simulated.accounts.keys()],
        listings: [...simulated.listings.keys()],
        transfers: [...simulated.transfers.keys()],
        steps: [...simulated.transfers.keys()],
        withdrawals: [...simulated.withdrawals.values()].map(withdrawalReference),
        outbox: { peer, after: 0, limit: 1_000 },
      };
      expect(sorted(await store.read(readSet))).toEqual(sorted(simulated.read(readSet)));
    }
    expect(simulated.outbox.size).toBeGreaterThan(0);
  });
}
