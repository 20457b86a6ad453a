import type { JSX } from 'preact';
import { source } from '../connection/source.ts';
import { TextField } from '../controls/fields.tsx';
import { dollars } from '../format.ts';
import { Scrolling } from './scrolling.tsx';
import { SequenceDiagram } from './sequence-diagram.tsx';
import { chosenKey } from './tabs.tsx';
import { TransferSentence } from './transfer-sentence.tsx';
import { usePolled } from './use-polled.ts';

export function Timeline(): JSX.Element {
  const recent = usePolled('recent', () => source.recentTransfers()).value;
  // Once shown, a transfer stays: under traffic the newest one would change before it could be read.
  chosenKey.value ??= recent?.[0]?.id;
  const id = chosenKey.value;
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
          onChange={(typed) => {
            chosenKey.value = typed;
          }}
        />
        <button
          type="button"
          class="button"
          onClick={() => {
            chosenKey.value = recent?.[0]?.id;
          }}
        >
          Show the newest
        </button>
      </div>
      {id?.trim() && <TransferStory id={id.trim()} />}
      {id === undefined && recent && <p class="nothing">No transfer has been sent yet.</p>}
    </>
  );
}

function TransferStory({ id }: { readonly id: string }): JSX.Element | null {
  const { value, error } = usePolled(id, () => source.client().timeline(id));
  if (error) return <p class="notice bad">{error}</p>;
  if (!value) return null;
  const { memo } = value.transfer;
  return (
    <Scrolling label="Timeline of the transfer">
      <p class="story">
        <TransferSentence transfer={value.transfer} /> {memo && <q>{memo}</q>}
      </p>
      {value.unreachable.length > 0 && <p class="notice warn">No answer from {value.unreachable.join(', ')}.</p>}
      <SequenceDiagram timeline={value} />
    </Scrolling>
  );
}
