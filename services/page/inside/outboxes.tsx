import { Check, Hourglass } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Picture, PicturedQueue } from '../../../shared/api/live.ts';
import { formatCount, plural } from '../../../shared/report/figures.ts';
import { queueTitle } from '../../../shared/report/wording.ts';
import { source } from '../connection/source.ts';
import { SelectField } from '../controls/fields.tsx';
import { Term } from '../controls/term.tsx';
import { clockTime } from '../format.ts';
import { Pager, usePaging } from './pager.tsx';
import { Table } from './scrolling.tsx';
import { TimelineLink } from './tabs.tsx';
import { usePolled } from './use-polled.ts';

export function Outboxes({ picture }: { readonly picture: Picture }): JSX.Element | null {
  const [chosen, choose] = useState<string>();
  const queue = picture.queues.find(({ name }) => name === chosen) ?? picture.queues[0];
  if (!queue) return null;
  return (
    <Outbox queue={queue}>
      <SelectField
        bare
        label="Queue"
        value={queue.name}
        options={picture.queues.map(({ name, from, to }) => [
          name,
          `${queueTitle(name)}: in ${from}’s outbox, for ${to}`,
        ])}
        onChange={choose}
      />
    </Outbox>
  );
}

function Outbox({ queue, children }: { queue: PicturedQueue; children: JSX.Element }): JSX.Element {
  const { name, from, to, head, nq, skipped } = queue;
  const paging = usePaging(name);
  const { value, error } = usePolled(`${name} ${paging.cursor}`, () => source.outbox(name, paging.cursor));
  const oldest = value?.messages.at(-1)?.seq;
  return (
    <>
      <div class="picker">
        {children}
        <p class="hint">
          {from} has written {plural(head, 'message')}. {to}’s NQ is {formatCount(nq)}, and it has skipped{' '}
          {formatCount(skipped)}.
        </p>
        <Pager paging={paging} older={oldest && oldest - 1} />
      </div>
      {error && <p class="notice bad">{error}</p>}
      {value?.messages.length === 0 && <p class="nothing">This outbox has no rows yet.</p>}
      {value && value.messages.length > 0 && (
        <Table label={`Outbox of ${queueTitle(name)}`} columns={['Number', 'Written', 'Message', 'Key', 'Standing']}>
          {value.messages.map(({ seq, at, kind, text, key }) => (
            <tr key={seq}>
              <td>#{formatCount(seq)}</td>
              <td>{clockTime(at)}</td>
              <td>{kind === 'receipt' ? <Term name={kind} /> : text}</td>
              <td class="key">{key && <TimelineLink to={key} />}</td>
              <td>
                <span class={seq <= nq ? 'tag good' : 'tag warn'}>
                  {seq <= nq ? <Check /> : <Hourglass />} {seq <= nq ? 'applied' : 'waiting'}
                </span>
              </td>
            </tr>
          ))}
        </Table>
      )}
    </>
  );
}
