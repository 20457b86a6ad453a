import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { defaultNetwork } from '../../shared/model/network.ts';
import { networkForSuite, openAccount } from './support/networks.ts';

// However slow the machine, ATM1 waits for the bank. ATM2 soon gives up.
const atms = defaultNetwork.atms.map((atm) => ({ ...atm, timeoutMs: atm.id === 'ATM1' ? 30_000 : 500 }));
const network = networkForSuite({
  definition: { ...defaultNetwork, atms },
  handlersModule: fileURLToPath(new URL('support/careless-handlers.js', import.meta.url)),
});

const story = ({ steps }) => steps.map(({ node, description }) => `${node}: ${description}`);

describe('the list of transfers', () => {
  async function listed(query, limit = 2) {
    const ids: string[] = [];
    for (let after: number | null | undefined; after !== null; ) {
      const page = await network.client.transfers({ ...query, limit, after });
      ids.push(...page.transfers.map(({ id }) => id));
      after = page.next;
    }
    return ids;
  }

  test('gives each transfer under the status that it reports, by account, in pages, either way', async () => {
    const gone = await openAccount(network, 'A');
    await network.client.closeAccount(gone);
    const requests = (round: string) => [
      { id: `${round} direct`, from: 'A1', to: 'A2', amount: 1 },
      { id: `${round} local`, from: 'alice', to: 'bob', amount: 1 },
      { id: `${round} held`, from: 'A1', to: 'A2', amount: 1, route: 'holding' },
      { id: `${round} held at C`, from: 'alice', to: 'A2', amount: 1 },
      { id: `${round} asking B`, from: 'A2', to: 'bob', amount: 1, route: 'holding' },
      { id: `${round} poor`, from: 'A1', to: 'bob', amount: 900, route: 'holding' },
      { id: `${round} poor at C`, from: 'bob', to: 'A1', amount: 900 },
      { id: `${round} bounce`, from: 'A2', to: gone, amount: 1 },
      { id: `${round} to C`, from: 'A1', to: 'bob', amount: 1 },
    ];
    await network.batch(requests('early'));
    await network.settled();
    await network.inject({ type: 'stop', node: 'B' });
    await network.batch(requests('late'));
    await network.until(
      'all that needs no B',
      async () =>
        (await network.sql('C', "SELECT FROM steps WHERE transfer LIKE 'late%'")).length === 4 &&
        (await network.client.getTransfer('late to C')).status === 'settled',
    );
    const all = await Promise.all(
      [...requests('early'), ...requests('late')].map(({ id }) => network.client.getTransfer(id)),
    );
    expect(all.filter(({ status }) => status === 'pending')).toHaveLength(5);

    for (const status of [undefined, 'pending', 'settled', 'refused', 'returned']) {
      for (const account of [undefined, 'A2', 'bob']) {
        const wanted = all
          .filter((it) => (status ?? it.status) === it.status && (!account || [it.from, it.to].includes(account)))
          .map(({ id }) => id);
        expect(await listed({ status, account }), `${status} ${account}`).toEqual(wanted);
        expect(await listed({ status, account, order: 'newest' }, 3)).toEqual(wanted.toReversed());
      }
    }
    const [first] = (await network.client.transfers({ limit: 1 })).transfers;
    expect(first).toEqual({ ...all[0], position: 1, at: (await network.client.timeline(first.id)).steps[0].at });

    await network.inject({ type: 'start', node: 'B' });
    await network.settled();
    expect(await listed({ status: 'pending' })).toEqual([]);
  });

  test('lists and counts as pending a transfer whose message a handler has dropped', async () => {
    await network.transfer({ id: 'swallowed', from: 'A1', to: 'A2', amount: 1, route: 'holding' });
    await network.until('its receipt', async () => {
      const { head, receipt } = await network.queue('Q1');
      return receipt === head;
    });
    await network.transfer({ id: 'unposted', from: 'A1', to: 'A2', amount: 1 });
    await network.until('both receipts', async () =>
      (await Promise.all([network.queue('Q1'), network.queue('Q2')])).every(({ head, receipt }) => receipt === head),
    );
    expect(await listed({ status: 'pending' })).toEqual(['swallowed', 'unposted']);
    expect((await network.client.getTransfer('unposted')).status).toBe('pending');
    expect((await network.client.timeline('unposted')).transfer.status).toBe('pending');
    const metrics = await (await fetch(`${network.url}/metrics`)).text();
    for (const status of ['pending', 'settled', 'refused', 'returned']) {
      expect(metrics).toContain(`queuebank_transfers{status="${status}"} ${(await listed({ status }, 100)).length}\n`);
    }
  });

  test.each([
    ['transfers?account=alcie', 404, /no account alcie.*alice/],
    ['transfers?status=stuck', 400, /status must be pending, settled/],
    ['transfers?after=-1', 400, /after must be a whole number from 0 up/],
    ['accounts?limit=1001', 400, /limit must be a whole number from 1 to 1000\.$/],
    ['accounts?bnak=A', 400, /no query parameter "bnak".*bank/],
    ['accounts/A1/entries?limit=1.5', 400, /limit must be a whole number from 1 to 1000\.$/],
    ['accounts/A1/entries?oder=newest', 400, /no query parameter "oder".*order/],
    ['transfers/t1?wiat=1', 400, /no query parameter "wiat"/],
  ])('GET /v1/%s says what is wrong', async (path, status, detail) => {
    const answer = await fetch(`${network.url}/v1/${path}`);
    expect([answer.status, (await answer.json()).detail]).toEqual([status, expect.stringMatching(detail)]);
  });
});

test('a statement names the other party, and gives the memo', async () => {
  const [from, to] = [await openAccount(network, 'A'), await openAccount(network, 'B')];
  await network.transfer({ from, to, amount: 5, memo: 'rent\té' });
  await network.withdraw({ atm: 'ATM1', account: from, amount: 5 });
  await network.settled();
  const lines = async (id) => (await network.client.statement(id)).entries.map((it) => [it.counterparty, it.memo]);
  expect([await lines(from), await lines(to)]).toEqual([
    [
      [to, 'rent\té'],
      ['ATM1', undefined],
    ],
    [[from, 'rent\té']],
  ]);
});

describe("a withdrawal's timeline", () => {
  test('follows it from the ATM to the bank and back, apart from a transfer with the same name', async () => {
    const account = await openAccount(network, 'A');
    await network.transfer({ id: 'ATM1/cash', from: account, to: 'A2', amount: 1 });
    await network.withdraw({ id: 'cash', atm: 'ATM1', account, amount: 20 });
    await network.settled();
    expect(story(await network.client.withdrawalTimeline('cash'))).toEqual([
      'ATM1: asked Bank A for approval',
      'C: passed on "authorize"',
      `A: approved; debited ${account} by 20.00; put 20.00 in A:approved`,
      'C: passed on "approved"',
      'ATM1: dispensed; put 20.00 in ATM1:cash',
      'C: passed on "paid"',
      'A: took 20.00 out of A:approved',
      'C: passed on "posted"',
      'ATM1: processed "posted" and posted nothing',
    ]);
    expect((await network.client.timeline('ATM1/cash')).steps.flatMap(({ postings }) => postings)).toHaveLength(2);
  });

  test('shows a decline, by the bank or by an ATM that is cut off, and asks which ATM a shared key means', async () => {
    await network.withdraw({ id: 'greedy', atm: 'ATM1', account: 'bob', amount: 9_000 });
    await network.inject({ type: 'cut', node: 'ATM2' });
    await network.withdraw({ id: 'greedy', atm: 'ATM2', account: 'bob', amount: 10 });
    await expect(network.client.withdrawalTimeline('greedy')).rejects.toThrow('ATM1/greedy or ATM2/greedy');
    expect(story(await network.client.withdrawalTimeline('ATM1/greedy'))).toEqual([
      'ATM1: asked Bank C for approval',
      'C: declined (insufficient-funds)',
      'ATM1: declined (insufficient-funds)',
    ]);
    const alone = await network.client.withdrawalTimeline('ATM2/greedy');
    expect(story(alone).at(-1)).toBe('ATM2: declined in partition mode (no-overdraft)');
    await network.inject({ type: 'heal', node: 'ATM2' });
    await network.settled();
  });
});

describe('under broken handlers, a timeline shows', () => {
  async function told(id: string) {
    await network.transfer({ id, from: 'A1', to: 'A2', amount: 10 });
    await network.settled();
    return story(await network.client.timeline(id))
      .slice(1)
      .sort();
  }

  test('a debit that was dropped and a credit that was doubled', async () => {
    expect(await told('lopsided')).toEqual([
      'A: processed "debit" and posted nothing',
      'B: credited A2 with 10.00; credited A2 with 10.00',
    ]);
  });

  test('an entry and a message that came in transactions of their own', async () => {
    await told('afterthought');
    await network.until(
      'the refund',
      async () => (await network.client.getTransfer('afterthought')).status === 'returned',
    );
    expect(story(await network.client.timeline('afterthought')).filter((line) => line.startsWith('B'))).toEqual([
      'B: credited A2 with 10.00',
      'B: credited A2 with 0.01, with no NQ moving for it',
      'B: bounced the credit to A2',
    ]);
  });
});
