import { setTimeout as sleep } from 'node:timers/promises';
import type { AccountListQuery, AccountListView } from '../../shared/api/accounts.ts';
import { didYouMean } from '../../shared/api/suggest.ts';
import { ProblemError } from '../../shared/http/problems.ts';
import { internalAccounts } from '../../shared/model/internal-accounts.ts';
import { formatCents } from '../../shared/model/money.ts';
import type { AccountId, NetworkDefinition, NodeId } from '../../shared/model/network.ts';
import { readDirectory, similarAccounts } from '../../shared/postgres/accounts.ts';
import { load } from '../../shared/postgres/load.ts';
import { blankIfUnreachable, type NodeDatabases } from './databases.ts';

const directoryWaitLimitMs = 250;

/** Lists the network's accounts, and finds the bank that holds each. */
export class Directory {
  readonly #databases: NodeDatabases;
  readonly #clearing: NodeId;
  readonly #banks: readonly NodeId[];
  /** The banks of the accounts in the network file. An account never moves, so these need no database query. */
  readonly #knownBanks: ReadonlyMap<AccountId, NodeId>;

  constructor(definition: NetworkDefinition, databases: NodeDatabases) {
    this.#databases = databases;
    this.#clearing = definition.clearing;
    this.#banks = definition.banks;
    const accounts = [...definition.accounts, ...internalAccounts(definition)];
    this.#knownBanks = new Map(accounts.map(({ id, bank }) => [id, bank]));
  }

  async bankOf(id: AccountId): Promise<NodeId> {
    const known = this.#knownBanks.get(id);
    if (known) return known;
    const listed = this.#databases.read(this.#clearing, ({ query }) => load(query, { listings: [id] }));
    // The banks are asked as well as the clearing bank's directory, so that an account can still be found while the
    // clearing bank is down.
    const found = await Promise.any([
      listed.then(({ listings }) => listings[0]?.bank),
      this.#askBanksUnless(listed, id),
    ]).catch(({ errors }: AggregateError) => Promise.reject(errors[0]));
    if (found) return found;
    const similar = await this.#databases.read(this.#clearing, ({ query }) => similarAccounts(query, id));
    throw new ProblemError(404, 'unknown-account', `There is no account ${id}.${didYouMean(id, similar)}`);
  }

  async list({ limit = 100, after = '', bank, internal = false }: AccountListQuery): Promise<AccountListView> {
    const wanted = { after, bank, internal, limit: limit + 1 };
    const lines = await this.#databases.read(this.#clearing, ({ query }) => readDirectory(query, wanted));
    const page = lines.slice(0, limit);
    const banks = [...new Set(page.map((line) => line.bank))];
    const balances = new Map((await Promise.all(banks.map((holder) => this.#balances(holder, page)))).flat());
    return {
      accounts: page.map((line) => ({
        ...line,
        opening: formatCents(line.opening),
        balance: balances.get(line.id) ?? null,
      })),
      next: lines.length > limit ? (page.at(-1)?.id ?? null) : null,
    };
  }

  /** Asks every bank for the account, unless the directory query `listed` answers first. Rejects if none is found. */
  async #askBanksUnless(listed: Promise<unknown>, id: AccountId): Promise<NodeId> {
    const came = listed.then(() => true);
    if (await Promise.race([came, sleep(directoryWaitLimitMs)]).catch(() => false)) throw new Error('No need');
    return Promise.any(
      this.#banks.map(async (bank) => {
        const { accounts } = await this.#databases.read(bank, ({ query }) => load(query, { accounts: [id] }));
        return accounts.length > 0 ? bank : Promise.reject();
      }),
    );
  }

  async #balances(bank: NodeId, lines: readonly { id: AccountId; bank: NodeId }[]): Promise<[AccountId, string][]> {
    const accounts = lines.filter((line) => line.bank === bank).map((line) => line.id);
    const rows = await this.#databases.read(bank, ({ query }) => load(query, { accounts })).catch(blankIfUnreachable);
    return (rows?.accounts ?? []).map(({ id, balance }) => [id, formatCents(balance)]);
  }
}
