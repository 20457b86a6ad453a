import { type QueuedMessage, queueStart } from '../../model/messages.ts';
import type { Needs, OutboxQuery, OutboxSlice, Rows } from '../../model/store.ts';
import { decodeMessages } from '../message-codec.ts';
import { arrayLiteral } from './array-literal.ts';
import { combiner, type Part } from './combiner.ts';
import type { Query } from './database.ts';
import {
  accountRows,
  linkRows,
  listingRows,
  nodeRow,
  type StoredAccount,
  stepRows,
  transferRows,
  withdrawalRows,
} from './row-readers.ts';
import { selection } from './selection.ts';

interface OutboxRow {
  readonly firstSeq: number;
  readonly token: string;
  readonly lines: string;
}

/** The rows that hold messages $2 to $3. The first is wanted only for its token if it ends at $2. */
const outboxRows = selection<OutboxRow>(
  ['first_seq', 'token', 'CASE WHEN last_seq > $2::bigint AND $3::bigint > $2 THEN messages END'],
  `outbox WHERE peer = $1 AND last_seq >= $2
     AND last_seq <= coalesce((SELECT min(last_seq) FROM outbox WHERE peer = $1 AND last_seq >= $3), $3)`,
  (cell) => ({ firstSeq: Number(cell(0)), token: cell(1), lines: cell(2) }),
);

const selections = {
  node: nodeRow,
  links: linkRows,
  accounts: accountRows('id = ANY ($1)'),
  listings: listingRows('id = ANY ($1)'),
  transfers: transferRows('id = ANY ($1)'),
  steps: stepRows('transfer = ANY ($1)'),
  withdrawals: withdrawalRows('reference = ANY ($1)'),
  asking: withdrawalRows("status = 'asking'"),
  outbox: outboxRows,
};

type Name = keyof typeof selections;

const byKey = ['accounts', 'listings', 'transfers', 'steps', 'withdrawals'] as const;

const combine = combiner('load', (texts) => `SELECT ${texts.map((text, index) => `(${text}) AS "${index}"`).join()}`);

export interface Loaded {
  readonly rows: Rows;
  /** The same accounts, with what it takes to save them. */
  readonly storedAccounts: readonly StoredAccount[];
}

/** One statement, so all the rows are of one instant. */
export async function load(query: Query, needs: Needs): Promise<Loaded> {
  const parts = partsFor(needs);
  const [values = {}] = await query<Record<number, string | null>>(...combine(parts));
  const found = (name: Name): string | null => values[parts.findIndex((part) => part.name === name)] ?? null;

  const [node] = selections.node.parse(found('node'));
  if (!node) throw new Error('The database has not been prepared');
  const storedAccounts = selections.accounts.parse(found('accounts'));
  const rows = {
    node,
    links: selections.links.parse(found('links')),
    accounts: storedAccounts.map(({ account }) => account),
    listings: selections.listings.parse(found('listings')),
    transfers: selections.transfers.parse(found('transfers')),
    steps: selections.steps.parse(found('steps')),
    withdrawals: [...selections.withdrawals.parse(found('withdrawals')), ...selections.asking.parse(found('asking'))],
    outbox: needs.outbox ? sliceOf(selections.outbox.parse(found('outbox')), needs.outbox) : null,
  };
  return { rows, storedAccounts };
}

function partsFor(needs: Needs): Part[] {
  const part = (name: Name, ...values: unknown[]): Part => ({ name, text: selections[name].text, values });
  const parts = [part('node'), part('links')];
  for (const name of byKey) {
    const keys = needs[name];
    if (keys?.length) parts.push(part(name, arrayLiteral(keys)));
  }
  const { asking, outbox } = needs;
  if (asking) parts.push(part('asking'));
  if (outbox) parts.push(part('outbox', outbox.peer, outbox.after, outbox.after + outbox.limit));
  return parts;
}

function sliceOf(rows: OutboxRow[], { after, limit }: OutboxQuery): OutboxSlice {
  rows.sort((one, other) => one.firstSeq - other.firstSeq);
  const messages: QueuedMessage[] = [];
  for (const { firstSeq, token, lines } of rows) {
    if (lines === '') continue;
    for (const message of decodeMessages(lines, Math.max(0, after + 1 - firstSeq), after + limit + 1 - firstSeq)) {
      messages.push({ seq: after + 1 + messages.length, token, message });
    }
  }
  const atAfter = rows[0] && rows[0].firstSeq <= after ? { seq: after, token: rows[0].token } : null;
  return { after: after === 0 ? queueStart : atAfter, messages };
}
