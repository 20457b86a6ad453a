import type { PicturedAccount } from '../../../shared/api/live.ts';
import { approvedAccount, cashAccount, incomeAccount } from '../../../shared/model/internal-accounts.ts';
import { formatCents } from '../../../shared/model/money.ts';
import type { AccountId, NetworkDefinition, NodeId } from '../../../shared/model/network.ts';
import { type NodeFigures, readFigures } from '../../../shared/postgres/overview.ts';
import { blankIfUnreachable, type NodeDatabases } from '../databases.ts';
import { LastKnown } from '../state/last-known.ts';

const maxListedAccounts = 24;

export type Figures = NodeFigures<PicturedAccount>;

/** Reads the balances and queue counters of one node, for the page's diagram of the network. */
export class NodeBooks {
  readonly #id: NodeId;
  readonly #databases: NodeDatabases;
  readonly #purposes: ReadonlyMap<AccountId, PicturedAccount['purpose']>;
  readonly #firstInFile: readonly AccountId[];
  readonly #last = new LastKnown<Figures>();

  constructor(id: NodeId, { accounts, holding }: NetworkDefinition, databases: NodeDatabases) {
    this.#id = id;
    this.#databases = databases;
    this.#firstInFile = accounts
      .filter(({ bank }) => bank === id)
      .slice(0, maxListedAccounts / 2)
      .map((account) => account.id);
    this.#purposes = new Map([
      [holding.requested, 'requested'],
      [holding.confirmed, 'confirmed'],
      [incomeAccount(id), 'income'],
      [approvedAccount(id), 'approved'],
      [cashAccount(id), 'cash'],
    ]);
  }

  /** Reads the node's figures. If its database is down, gives those that were read last. */
  async read(): Promise<Figures | undefined> {
    await this.#last.refresh(() => this.#read().catch(blankIfUnreachable));
    return this.#last.value;
  }

  async #read(): Promise<Figures | undefined> {
    const wanted = [...this.#firstInFile, ...this.#purposes.keys()];
    const row = await this.#databases.read(this.#id, ({ query }) => readFigures(query, wanted, maxListedAccounts));
    if (!row) return undefined;
    const rank = ({ id }: PicturedAccount): number => (wanted.includes(id) ? wanted.indexOf(id) : wanted.length);
    const accounts = row.accounts.map(({ id, balance, overdraft, closed }) => ({
      id,
      balance: formatCents(balance),
      overdraft,
      closed,
      purpose: this.#purposes.get(id) ?? null,
    }));
    return { ...row, accounts: accounts.sort((one, other) => rank(one) - rank(other)) };
  }
}
