import type { ChainedEntry } from '../../../shared/model/records.ts';
import type { Query } from '../../../shared/runtime/postgres/database.ts';
import { maxLines, type Posting, unpackEntries } from '../../../shared/runtime/postgres/postings.ts';
import { type Selection, select, selection } from '../../../shared/runtime/postgres/selection.ts';

function postingRows(source: string): Selection<Posting> {
  return selection(['first_position', 'last_position', 'lines'], source, (cell) => ({
    firstPosition: Number(cell(0)),
    lastPosition: Number(cell(1)),
    lines: cell(2),
  }));
}

const overlapping = postingRows(`postings WHERE last_position > $1 AND last_position < $2::bigint + ${maxLines}`);
const strays = postingRows(
  `(SELECT * FROM postings WHERE last_position > $1 OR (last_position < ${maxLines} AND first_position < 1) LIMIT 100) strays`,
);

/** In no order. */
export async function readEntries(query: Query, after: number, through: number): Promise<ChainedEntry[]> {
  const entries: ChainedEntry[] = [];
  for (const posting of await select(query, overlapping, [after, through])) {
    for (const entry of unpackEntries(posting))
      if (entry.position > after && entry.position <= through) entries.push(entry);
  }
  return entries;
}

/** Some of the entries whose position is not between 1 and the node's count. */
export async function readStrayEntries(query: Query, entryCount: number): Promise<ChainedEntry[]> {
  const entries = (await select(query, strays, [entryCount])).flatMap(unpackEntries);
  return entries.filter(({ position }) => position < 1 || position > entryCount);
}
