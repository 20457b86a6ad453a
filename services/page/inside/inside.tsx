import type { JSX } from 'preact';
import type { Picture } from '../../../shared/api/live.ts';
import { Choice } from '../controls/choice.tsx';
import { Journal } from './journal.tsx';
import { Outboxes } from './outboxes.tsx';
import { Statement } from './statement.tsx';
import { tab } from './tabs.tsx';
import { Timeline } from './timeline.tsx';

export function Inside({ picture }: { readonly picture: Picture }): JSX.Element {
  return (
    <section class="card inside" aria-labelledby="inside" tabIndex={-1}>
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
