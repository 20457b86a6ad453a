import type { AccountId } from '../../model/network.ts';
import type { ChainedEntry, Entry, EntryKind } from '../../model/records.ts';
import { inChunks } from './in-chunks.ts';

// An entry is one line of a posting, and reads `A1 debit -1000 9000 4 txn_001`: account, kind, cents, the balance
// that it left, the position of the account's entry before it, and last the reference, which alone may hold spaces.

/** Few enough that a statement reads little that it does not show. */
export const maxLines = 32;
/** On average, one entry in so many gets a bookmark. */
export const entriesPerBookmark = 32;

/** Consecutive entries of one transaction. */
export interface Posting {
  readonly firstPosition: number;
  readonly lastPosition: number;
  readonly lines: string;
}

/** `previousOf` is asked about each entry once, in order. */
export function packEntries(entries: readonly Entry[], previousOf: (entry: Entry) => number): Posting[] {
  const lineOf = (entry: Entry): string =>
    `${entry.account} ${entry.kind} ${entry.amount} ${entry.balance} ${previousOf(entry)} ${entry.reference}`;
  return Array.from(inChunks(entries, maxLines), (together) => {
    const [first, last] = [together[0], together.at(-1)] as [Entry, Entry];
    return { firstPosition: first.position, lastPosition: last.position, lines: together.map(lineOf).join('\n') };
  });
}

/** By lot, since accounts can take turns in any rhythm. Bookmarks only shorten the way, so any choice is right. */
export function chooseBookmarks(entries: readonly Entry[]): Entry[] {
  return entries.filter(() => Math.random() * entriesPerBookmark < 1);
}

/** Leaves out what is damaged, so the audit reports those numbers as missing and goes on. */
export function unpackEntries({ firstPosition, lastPosition, lines }: Posting): ChainedEntry[] {
  const entries = lines.split('\n').map((line, index) => entryOf(line, firstPosition + index));
  const numbered = entries.length <= maxLines && firstPosition + entries.length - 1 === lastPosition;
  return numbered ? entries.filter((entry) => entry !== undefined) : [];
}

const entryLine = /^(\S+) (\S+) (-?\d+) (-?\d+) (\d+) (.*)$/;

/** Undefined if the line is damaged. */
export function entryOf(line: string, position: number): ChainedEntry | undefined {
  const fields = entryLine.exec(line) as [string, AccountId, EntryKind, string, string, string, string] | null;
  if (!fields) return undefined;
  const [amount, balance, previous] = [BigInt(fields[3]), BigInt(fields[4]), Number(fields[5])];
  return { position, account: fields[1], kind: fields[2], reference: fields[6], amount, balance, previous };
}
