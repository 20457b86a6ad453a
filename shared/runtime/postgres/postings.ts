import type { AccountId } from '../../model/network.ts';
import type { Entry, EntryKind } from '../../model/records.ts';

// An entry is one line of a posting, and reads `7 debit -1000 9000 txn_001`: position, kind, cents,
// the balance that it left, and last the reference, which alone may hold spaces.

/** Few enough that a page of a statement reads little that it does not show. */
const maxLines = 32;
/** A posting's first and last positions are less than this apart, so an index of the last finds any entry. */
export const maxSpan = 10_000;

/** Consecutive entries of one account, from one transaction. */
export interface Posting {
  readonly account: AccountId;
  readonly firstPosition: number;
  readonly lastPosition: number;
  readonly lines: string;
}

/** Where it can, it keeps to the order of the accounts in `order`. */
export function packEntries(entries: readonly Entry[], order: readonly { id: AccountId }[] = []): Posting[] {
  const full: Entry[][] = [];
  const open = new Map<AccountId, Entry[] | undefined>();
  for (const { id } of order) open.set(id, undefined);
  for (const entry of entries) {
    const earlier = open.get(entry.account);
    if (earlier && hasRoom(earlier, entry)) {
      earlier.push(entry);
    } else {
      if (earlier) full.push(earlier);
      open.set(entry.account, [entry]);
    }
  }
  return [...full, ...open.values()].filter((together) => together !== undefined).map(postingOf);
}

function hasRoom(earlier: readonly Entry[], { position }: Entry): boolean {
  return earlier.length < maxLines && position - (earlier[0] as Entry).position < maxSpan;
}

function postingOf(entries: readonly Entry[]): Posting {
  const [first, last] = [entries[0], entries.at(-1)] as [Entry, Entry];
  const lines = entries.map(lineOf).join('\n');
  return { account: first.account, firstPosition: first.position, lastPosition: last.position, lines };
}

function lineOf({ position, kind, amount, balance, reference }: Entry): string {
  return `${position} ${kind} ${amount} ${balance} ${reference}`;
}

const entryLine = /^(\d+) (\S+) (-?\d+) (-?\d+) (.*)$/;

/** The entries whose positions are above `after`, up to `through`. Throws if the posting is damaged. */
export function unpackEntries(posting: Posting, after = -Infinity, through = Infinity): Entry[] {
  const { account, firstPosition, lastPosition, lines } = posting;
  if (lastPosition - firstPosition >= maxSpan) throw damaged(posting);
  const entries: Entry[] = [];
  for (const line of lines.split('\n')) {
    const position = Number.parseInt(line, 10);
    if (!(position >= firstPosition && position <= lastPosition)) throw damaged(posting);
    if (position <= after || position > through) continue;
    const fields = entryLine.exec(line) as [string, string, EntryKind, string, string, string] | null;
    if (!fields) throw damaged(posting);
    const [amount, balance] = [BigInt(fields[3]), BigInt(fields[4])];
    entries.push({ position, account, kind: fields[2], reference: fields[5], amount, balance });
  }
  return entries;
}

function damaged({ account, lastPosition }: Posting): Error {
  return new Error(`The posting to ${account} that ends at entry ${lastPosition} is damaged`);
}
