import { Pause, Play } from 'lucide-preact';
import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { JournalLine } from '../../../shared/api/live.ts';
import { maxJournalEntries } from '../../../shared/live/recap.ts';
import { describeEvent } from '../../../shared/report/wording.ts';
import { journal, picture, sampled } from '../connection/live-state.ts';
import { Button } from '../controls/button.tsx';
import { clockTime, nodeName } from '../format.ts';
import { Scrolling } from './scrolling.tsx';

/** A line never changes. Preact passes over an element that it has drawn before. */
const lines = new WeakMap<JournalLine, JSX.Element>();

export function Journal(): JSX.Element {
  const [frozen, freeze] = useState<readonly JournalLine[]>();
  const entries = frozen ?? journal.value;
  const list = useMemo(() => <ol class="journal">{entries.toReversed().map(lineOf)}</ol>, [entries]);
  if (entries.length === 0) return <p class="nothing">Nothing has happened yet.</p>;
  const extent = sampled.value
    ? 'Too much is happening to list it all. This is a sample'
    : `Up to ${maxJournalEntries}`;
  return (
    <>
      <div class="picker">
        <p class="hint">{frozen ? 'The list is held. The network goes on.' : `${extent}, newest first.`}</p>
        <Button class="small pager" toggles onPress={() => freeze(frozen ? undefined : entries)}>
          {frozen ? <Play /> : <Pause />} {frozen ? 'Follow again' : 'Hold the list'}
        </Button>
      </div>
      <Scrolling label="Events, newest first">{list}</Scrolling>
    </>
  );
}

function lineOf(entry: JournalLine): JSX.Element {
  const line = lines.get(entry) ?? (
    <li key={entry.id} class={toneOf(entry)}>
      <time>{clockTime(entry.atMs)}</time> <span>{describeEvent(entry, nameOf)}</span>
    </li>
  );
  lines.set(entry, line);
  return line;
}

function nameOf(id: string): string {
  return nodeName(picture.peek()?.nodes.find((node) => node.id === id) ?? { id, role: 'bank' });
}

function toneOf(entry: JournalLine): string {
  if (entry.type === 'ready' || entry.type === 'repair' || entry.type === 'disarm') return 'good';
  if (entry.type !== 'committed') return entry.type === 'unwatched' ? 'quiet' : 'bad';
  if (entry.skipped.length > 0) return 'plain';
  const { entries, enqueued, transfers, withdrawals } = entry;
  return [entries, enqueued, transfers, withdrawals].some(({ length }) => length > 0) ? '' : 'quiet';
}
