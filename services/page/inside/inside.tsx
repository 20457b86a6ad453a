import { signal } from '@preact/signals';
import type { JSX } from 'preact';
import type { Picture } from '../../../shared/api/live.ts';
import { journal } from '../connection/history.ts';
import { sampled } from '../connection/live-network.ts';
import { Choice } from '../controls/choice.tsx';
import { clockTime } from '../format.ts';
import { Outboxes } from './outboxes.tsx';
import { Scrolling } from './scrolling.tsx';
import { Statement } from './statement.tsx';
import { chosenTransfer, Timeline } from './timeline.tsx';

const tab = signal<'journal' | 'outboxes' | 'statement' | 'timeline'>('journal');

export function showTimeline(id: string): void {
  chosenTransfer.value = id;
  tab.value = 'timeline';
  document.querySelector('.inside')?.scrollIntoView({ block: 'nearest' });
}

export function Inside({ picture }: { readonly picture: Picture }): JSX.Element {
  return (
    <section class="card inside" aria-labelledby="inside">
      <header>
        <h2 id="inside">Look inside</h2>
        <Choice
          label="What to look at"
          options={[
            ['journal', 'Events'],
            ['outboxes', 'Outboxes'],
            ['statement', 'Statements'],
            ['timeline', 'Timeline'],
          ]}
          value={tab.value}
          onChange={(chosen) => {
            tab.value = chosen;
          }}
        />
      </header>
      {tab.value === 'journal' && <Journal />}
      {tab.value === 'outboxes' && <Outboxes picture={picture} />}
      {tab.value === 'statement' && <Statement picture={picture} />}
      {tab.value === 'timeline' && <Timeline />}
    </section>
  );
}

function Journal(): JSX.Element {
  if (journal.value.length === 0) return <p class="nothing">Nothing has happened since this page was opened.</p>;
  return (
    <Scrolling label="Events, newest first">
      {sampled.value && <p class="hint">Too much is happening to list it all. This is a sample.</p>}
      <ol class="journal">
        {journal.value.map(({ id, atMs, type, text }) => (
          <li key={id} data-type={type}>
            <time>{clockTime(atMs)}</time> <span>{text}</span>
          </li>
        ))}
      </ol>
    </Scrolling>
  );
}
