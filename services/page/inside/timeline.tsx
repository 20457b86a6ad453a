import type { JSX } from 'preact';
import type { TimelineView, WithdrawalTimelineView } from '../../../shared/api/timeline.ts';
import type { TransferView } from '../../../shared/api/transfers.ts';
import { blankIfUnknown } from '../../../shared/client/errors.ts';
import { withdrawalReference } from '../../../shared/model/records.ts';
import { dollars } from '../../../shared/report/figures.ts';
import { journal, picture } from '../connection/live-state.ts';
import { source } from '../connection/source.ts';
import { Button } from '../controls/button.tsx';
import { TextField } from '../controls/fields.tsx';
import { Scrolling } from './scrolling.tsx';
import { TransferSentence, WithdrawalSentence } from './sentences.tsx';
import { SequenceDiagram } from './sequence-diagram.tsx';
import { chosenKey } from './tabs.tsx';
import { usePolled } from './use-polled.ts';

const suggested = 10;

export function Timeline(): JSX.Element {
  const recent = usePolled('recent', () => source.client().transfers({ order: 'newest', limit: suggested })).value
    ?.transfers;
  const suggestions = recentKeys(recent ?? []);
  // The chosen key stays on show. Under traffic, the newest would change before it could be read.
  if (recent) chosenKey.value ??= suggestions[0]?.[0];
  const id = chosenKey.value;
  const choose = (key: string | undefined): void => {
    chosenKey.value = key;
  };
  return (
    <>
      <div class="picker">
        <TextField label="Key" value={id ?? ''} suggestions={suggestions} onChange={choose} />
        <Button onPress={() => choose(suggestions[0]?.[0])}>Show the newest</Button>
      </div>
      {id?.trim() && <KeyTimeline id={id.trim()} />}
      {id === undefined && recent && <p class="nothing">No transfer or withdrawal has been made yet.</p>}
    </>
  );
}

/** Newest first. The API lists no withdrawals, so those come from the events that this page knows of. */
function recentKeys(transfers: readonly (TransferView & { readonly at: string })[]): [key: string, words: string][] {
  const isAtm = (node: string): boolean => picture.peek()?.nodes.find(({ id }) => id === node)?.role === 'atm';
  const withdrawals = journal.value.flatMap((line) =>
    line.type === 'committed' && isAtm(line.node)
      ? line.withdrawals.map(({ id }) => {
          return { key: withdrawalReference({ atm: line.node, id }), words: `Cash at ${line.node}`, atMs: line.atMs };
        })
      : [],
  );
  const sent = transfers.map(({ id, amount, from, to, at }) => {
    return { key: id, words: `${dollars(amount)} from ${from} to ${to}`, atMs: Date.parse(at) };
  });
  const newest = [...sent, ...withdrawals].sort((one, other) => other.atMs - one.atMs);
  return [...new Map(newest.map(({ key, words }) => [key, words]))].slice(0, suggested);
}

/** A timeline draws no receipts, so a transfer can be pending with no arrow to wait for. */
function whyPending({ transfer, steps, waiting, unreachable }: TimelineView): string | undefined {
  if (transfer.status !== 'pending' || waiting.length > 0 || unreachable.length > 0) return undefined;
  const postings = steps.flatMap((step) => step.postings);
  const isPaid = postings.some(
    ({ account, amount }) => [transfer.from, transfer.to].includes(account) && !amount.startsWith('-'),
  );
  return isPaid && postings.some(({ account }) => account === transfer.from)
    ? 'The money has moved. The clearing bank is still waiting for the receipts that tell it so.'
    : 'The money has not all moved, and no outbox holds a message that would move it.';
}

/** A key may be a transfer's or a withdrawal's. One with a slash, as in ATM1/w1, is most likely a withdrawal's. */
async function readTimeline(key: string): Promise<TimelineView | WithdrawalTimelineView> {
  const client = source.client();
  const readers = [() => client.timeline(key), () => client.withdrawalTimeline(key)];
  for (const read of key.includes('/') ? readers.toReversed() : readers) {
    const found = await read().catch(blankIfUnknown);
    if (found) return found;
  }
  throw new Error(`No transfer or withdrawal has the key ${key}.`);
}

function KeyTimeline({ id }: { readonly id: string }): JSX.Element | null {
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
      {'transfer' in value && <p class="hint">{whyPending(value)}</p>}
      <SequenceDiagram timeline={value} />
    </Scrolling>
  );
}
