import type { Entry } from '../../../shared/model/records.ts';
import type { Query } from '../../../shared/runtime/postgres/database.ts';
import { maxSpan, type Posting, unpackEntries } from '../../../shared/runtime/postgres/postings.ts';
import { type Selection, select, selection } from '../../../shared/runtime/postgres/selection.ts';

function postingRows(source: string): Selection<Posting> {
  return selection(['account', 'first_position', 'last_position', 'lines'], source, (cell) => ({
    account: cell(0),
    firstPosition: Number(cell(1)),
    lastPosition: Number(cell(2)),
    lines: cell(3),
  }));
}

const overlapping = postingRows(
  `postings WHERE last_position > $1 AND last_position < $2::bigint + ${maxSpan} AND first_position <= $2`,
);
const strays = postingRows(
  `(SELECT * FROM postings WHERE last_position > $1 OR (last_position < ${maxSpan} AND first_position < 1) LIMIT 100) strays`,
);

/** In no order. */
export async function readEntries(query: Query, after: number, through: number): Promise<Entry[]> {
  const postings = await select(query, overlapping, [after, through]);
  const entries: Entry[] = [];
  for (const posting of postings) entries.push(...legible(posting, after, through));
  return entries;
}

/** Some of the entries whose position is not between 1 and the node's count. */
export async function readStrayEntries(query: Query, entryCount: number): Promise<Entry[]> {
  const entries = (await select(query, strays, [entryCount])).flatMap((posting) => legible(posting));
  return entries.filter(({ position }) => position < 1 || position > entryCount);
}

/** A damaged row yields no entries, so the audit reports their numbers as missing and goes on. */
function legible(posting: Posting, after?: number, through?: number): Entry[] {
  try {
    return unpackEntries(posting, after, through);
  } catch {
    return [];
  }
}
