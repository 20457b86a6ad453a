import type { JSX } from 'preact';
import type { TimelineView, WithdrawalTimelineView } from '../../../shared/api/timeline.ts';
import { blankIfUnknown } from '../../../shared/client/errors.ts';
import { source } from '../connection/source.ts';
import { Button } from '../controls/button.tsx';
import { TextField } from '../controls/fields.tsx';
import { dollars } from '../format.ts';
import { Scrolling } from './scrolling.tsx';
import { TransferSentence, WithdrawalSentence } from './sentences.tsx';
import { SequenceDiagram } from './sequence-diagram.tsx';
import { chosenKey } from './tabs.tsx';
import { usePolled } from './use-polled.ts';

const suggested = 10;

export function Timeline(): JSX.Element {
  const recent = usePolled('recent', () => source.client().transfers({ order: 'newest', limit: suggested })).value
    ?.transfers;
  // The chosen transfer stays on show. Under traffic, the newest transfer would change before it could be read.
  chosenKey.value ??= recent?.[0]?.id;
  const id = chosenKey.value;
  const choose = (key: string | undefined): void => {
    chosenKey.value = key;
  };
  return (
    <>
      <div class="picker">
        <TextField
          label="Key"
          value={id ?? ''}
          suggestions={(recent ?? []).map(({ id, amount, from, to }) => [
            id,
            `${dollars(amount)} from ${from} to ${to}`,
          ])}
          onChange={choose}
        />
        <Button onPress={() => choose(recent?.[0]?.id)}>Show the newest</Button>
      </div>
      {id?.trim() && <Story id={id.trim()} />}
      {id === undefined && recent && <p class="nothing">No transfer has been sent yet.</p>}
    </>
  );
}

/** A key may be a transfer's or a withdrawal's. */
async function readTimeline(key: string): Promise<TimelineView | WithdrawalTimelineView> {
  const client = source.client();
  const found =
    (await client.timeline(key).catch(blankIfUnknown)) ?? (await client.withdrawalTimeline(key).catch(blankIfUnknown));
  if (!found) throw new Error(`No transfer or withdrawal has the key ${key}.`);
  return found;
}

function Story({ id }: { readonly id: string }): JSX.Element | null {
  const { value, error } = usePolled(id, () => readTimeline(id));
  if (error) return <p class="notice bad">{error}</p>;
  if (!value) return null;
  return (
    <Scrolling label="Timeline">
      <p class="story">
        {'transfer' in value ? (
          <TransferSentence transfer={value.transfer} />
        ) : (
          <WithdrawalSentence withdrawal={value.withdrawal} />
        )}{' '}
        {'transfer' in value && value.transfer.memo && <q>{value.transfer.memo}</q>}
      </p>
      {value.unreachable.length > 0 && <p class="notice warn">No answer from {value.unreachable.join(', ')}.</p>}
      <SequenceDiagram timeline={value} />
    </Scrolling>
  );
}
