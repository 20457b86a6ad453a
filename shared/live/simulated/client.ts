import { type AccountView, withCounterparties } from '../../api/accounts.ts';
import { type TransferView, viewOfTransfer } from '../../api/transfers.ts';
import { newKey } from '../../client/client.ts';
import { ApiError } from '../../client/errors.ts';
import { confirmStatus } from '../../history/confirm-status.ts';
import { transferTimeline, withdrawalTimelines } from '../../history/timeline.ts';
import { limits } from '../../model/limits.ts';
import { type Cents, formatCents, parseCents } from '../../model/money.ts';
import type { Entry, Listing, Transfer, Withdrawal } from '../../model/records.ts';
import type { Recorded } from '../../model/requests.ts';
import type { Intervention } from '../../report/events.ts';
import type { Call } from '../../sim/calls.ts';
import type { LiveClient } from '../live-network.ts';
import type { LiveSimulation } from './simulation.ts';

const defaultPageRows = 100;

type Intervene = (intervention: Intervention, carryOut: () => Promise<void>) => Promise<void>;

/** The API, as far as the page uses it, answered by a simulation. Its lists have the newest first. */
export function simulatedClient(simulation: LiveSimulation, intervene: Intervene, signal?: AbortSignal): LiveClient {
  const { world, program, histories } = simulation;
  const { network, ledgers } = world;

  async function ask<Row>(call: Call): Promise<Recorded<Row>> {
    signal?.throwIfAborted();
    const outcome = await untilAborted(simulation.ask(call), signal);
    if ('rejected' in outcome) throw refusal(422, outcome.rejected, outcome.detail);
    return outcome as Recorded<Row>;
  }

  function listingOf(id: string): Listing {
    return ledgers.clearing.listings.get(id) ?? unknown('account', id);
  }

  function viewOfAccount({ id, bank }: Listing): AccountView {
    const { balance, overdraft, closed } = ledgers.of(bank).accounts.get(id) ?? unknown('account', id);
    return { id, bank, balance: formatCents(balance), overdraft, closed };
  }

  /** A safeguard may have been out, so a settled status is checked against the entries. */
  async function viewOf(transfer: Transfer): Promise<TransferView> {
    const view = viewOfTransfer(transfer, ledgers.statusOf(transfer));
    const banks = [transfer.payerBank, transfer.payeeBank];
    const facts = await Promise.all(banks.map((bank) => histories(bank, (history) => history.factsAbout(transfer.id))));
    return confirmStatus(
      view,
      facts.flat().flatMap((fact) => (fact.type === 'entry' ? fact.entry : [])),
    );
  }

  const transferOf = (id: string): Transfer => ledgers.clearing.transfers.get(id) ?? unknown('transfer', id);
  const timeOf = (row: Entry | Transfer): string => new Date(simulation.writtenAtMs(row)).toISOString();

  const client: LiveClient = {
    async transfer({ id = newKey(), from, to, amount, route, memo }) {
      if (memo && memo.length > limits.maxMemoLength) {
        throw refusal(400, 'invalid-request', `A memo may have at most ${limits.maxMemoLength} characters.`);
      }
      const request = { id, from, to, amount: centsWithin(amount, limits.maxTransferCents), route, memo };
      const { record, replayed } = await ask<Transfer>({ type: 'submit', request });
      return { ...viewOfTransfer(record, program.firstStatusOf(record)), replayed };
    },
    async batch(transfers) {
      const views = await Promise.all(transfers.map((transfer) => client.transfer(transfer)));
      return { results: views.map(({ id, status, reason }) => ({ id, status, reason })) };
    },
    async withdraw({ id = newKey(), atm, account, amount: typed }) {
      const amount = centsWithin(typed, limits.maxTransferCents);
      const { record, replayed } = await ask<Withdrawal>({ type: 'withdraw', atm, request: { id, account, amount } });
      const status = record.status === 'dispensed' ? 'dispensed' : 'declined';
      return {
        id,
        status,
        mode: record.mode,
        reason: record.reason ?? undefined,
        account,
        amount: formatCents(amount),
        replayed,
      };
    },
    async fault(fault) {
      await intervene({ type: 'fault', fault }, async () => void simulation.act({ fault }));
      return { ok: true, fault };
    },
    liftFaults: () => intervene({ type: 'repair' }, async () => void simulation.act({ fault: 'repair' })),
    async accounts({ bank } = {}) {
      const listings = [...ledgers.clearing.listings.values()].filter(
        (it) => !it.internal && it.bank === (bank ?? it.bank),
      );
      const view = (it: Listing) => ({ ...viewOfAccount(it), opening: formatCents(it.opening), internal: false });
      return { accounts: listings.map(view), next: null };
    },
    getTransfer: async (id) => viewOf(transferOf(id)),
    async transfers({ limit = defaultPageRows } = {}) {
      const newest = [...ledgers.clearing.transfers.values()].slice(-limit).reverse();
      return {
        transfers: await Promise.all(
          newest.map(async (it) => ({ ...(await viewOf(it)), position: it.position, at: timeOf(it) })),
        ),
        next: null,
      };
    },
    async statement(account, { limit = defaultPageRows, after = Number.POSITIVE_INFINITY } = {}) {
      const { bank, opening } = listingOf(account);
      const older = ledgers.of(bank).entries.filter((entry) => entry.account === account && entry.position < after);
      const entries = older
        .slice(-limit)
        .reverse()
        .map((entry) => {
          const { position, kind, reference, amount, balance } = entry;
          return {
            position,
            at: timeOf(entry),
            kind,
            reference,
            amount: formatCents(amount),
            balance: formatCents(balance),
          };
        });
      const next = older.length > limit ? (entries.at(-1)?.position ?? null) : null;
      const transfers = entries.flatMap(({ reference }) => ledgers.clearing.transfers.get(reference) ?? []);
      return withCounterparties({ account, opening: formatCents(opening), entries, next }, transfers);
    },
    async timeline(id) {
      const transfer = await viewOf(transferOf(id));
      return { ...((await transferTimeline(network, histories, id)) ?? unknown('transfer', id)), transfer };
    },
    withdrawalTimeline: async (name) =>
      (await withdrawalTimelines(network, histories, name))[0] ?? unknown('withdrawal', name),
  };
  return client;
}

function centsWithin(amount: string | number, mostCents: Cents): Cents {
  const cents = parseCents(amount);
  if (cents !== undefined && cents <= mostCents) return cents;
  throw refusal(400, 'invalid-request', `The amount must be at most ${formatCents(mostCents)}.`);
}

function untilAborted<Value>(promise: Promise<Value>, signal: AbortSignal | undefined): Promise<Value> {
  return new Promise((resolve, reject) => {
    signal?.addEventListener('abort', () => reject(signal.reason));
    promise.then(resolve, reject);
  });
}

function unknown(noun: string, name: string): never {
  throw refusal(404, `unknown-${noun}`, `There is no ${noun} ${name}.`);
}

function refusal(status: number, code: string, detail: string): ApiError {
  return new ApiError({ title: 'Refused', status, code, detail });
}
