import type { AccountListQuery, AccountListView } from '../../shared/api/account-list.ts';
import { didYouMean } from '../../shared/api/suggest.ts';
import { ProblemError } from '../../shared/http/problems.ts';
import { internalAccounts } from '../../shared/model/internal-accounts.ts';
import { formatCents } from '../../shared/model/money.ts';
import type { AccountId, NetworkDefinition, NodeId } from '../../shared/model/network.ts';
import { similarAccounts } from '../../shared/runtime/postgres/similar-accounts.ts';
import { blankIfUnreachable, type NodeDatabases } from './databases.ts';

type Line = Omit<AccountListView['accounts'][number], 'balance'>;

/** Which accounts there are, and where. */
export class Directory {
  readonly #databases: NodeDatabases;
  readonly #clearing: NodeId;
  /** An account never moves, so those of the network file need no look-up. */
  readonly #knownBanks: ReadonlyMap<AccountId, NodeId>;

  constructor(definition: NetworkDefinition, databases: NodeDatabases) {
    this.#databases = databases;
    this.#clearing = definition.clearing;
    const accounts = [...definition.accounts, ...internalAccounts(definition)];
    this.#knownBanks = new Map(accounts.map(({ id, bank }) => [id, bank]));
  }

  async bankOf(id: AccountId): Promise<NodeId> {
    const known = this.#knownBanks.get(id);
    if (known) return known;
    const [line] = await this.#databases.query<Line>(this.#clearing, 'SELECT bank FROM directory WHERE id = $1', [id]);
    if (line) return line.bank;
    const similar = await this.#databases.read(this.#clearing, ({ query }) => similarAccounts(query, id));
    throw new ProblemError(404, 'unknown-account', `There is no account ${id}.${didYouMean(id, similar)}`);
  }

  async list({ limit = 100, after = '', bank, internal = false }: AccountListQuery): Promise<AccountListView> {
    const lines = await this.#databases.query<Line>(
      this.#clearing,
      `SELECT id, bank, overdraft, closed, opening::text, internal FROM directory
       WHERE id > $1 AND ($2::text IS NULL OR bank = $2) AND ($3 OR NOT internal) ORDER BY id LIMIT $4`,
      [after, bank ?? null, internal, limit + 1],
    );
    const page = lines.slice(0, limit);
    const banks = [...new Set(page.map((line) => line.bank))];
    const balances = new Map((await Promise.all(banks.map((holder) => this.#balances(holder, page)))).flat());
    return {
      accounts: page.map((line) => ({
        ...line,
        opening: formatCents(BigInt(line.opening)),
        balance: balances.get(line.id) ?? null,
      })),
      next: lines.length > limit ? (page.at(-1)?.id ?? null) : null,
    };
  }

  async #balances(bank: NodeId, lines: readonly Line[]): Promise<[AccountId, string][]> {
    const ids = lines.filter((line) => line.bank === bank).map((line) => line.id);
    const rows = await this.#databases
      .query<{ id: string; balance: string }>(bank, 'SELECT id, balance::text FROM accounts WHERE id = ANY($1)', [ids])
      .catch(blankIfUnreachable);
    return (rows ?? []).map(({ id, balance }) => [id, formatCents(BigInt(balance))]);
  }
}
