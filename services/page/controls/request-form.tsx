import { Repeat2, Send } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { newKey } from '../../../shared/client/client.ts';
import { leavesOutcomeUnknown } from '../../../shared/client/errors.ts';
import { parseTypedAmount } from '../../../shared/input/typed-amount.ts';
import { formatCents } from '../../../shared/model/money.ts';
import { controls, recoveries } from '../connection/live-state.ts';
import { Button } from './button.tsx';

export interface Answer {
  readonly tone: 'good' | 'plain' | 'warn' | 'bad';
  readonly words: ComponentChildren;
  /** It is true only until the network is back. */
  readonly outage?: boolean;
}

const safeToRepeat = 'Sending it again is safe: it keeps its key, and one key moves money once.';
const afterOutage: Answer = { tone: 'warn', words: `No answer came during the outage. ${safeToRepeat}` };
const duringTour: Answer = {
  tone: 'plain',
  words: 'The form waits until the tour ends, since the tour checks every figure.',
};

/** Longer than the slowest double click. A local transfer is answered well within one. */
const samePressWithinMs = 1_000;

interface Props<Fields> {
  readonly label: string;
  readonly verb: string;
  /** What the fields ask for, as they stand. Throws an error that says what is wrong with them. */
  readonly read: () => Fields;
  /** Resolves with the first answer, and may `say` more afterwards, for as long as that returns true. */
  readonly send: (request: Fields & { id: string }, say: (answer: Answer) => boolean) => Promise<void>;
  readonly children: ComponentChildren;
}

interface Sending<Fields> {
  readonly fields: Fields;
  readonly id: string;
  state: 'waiting' | 'answered' | 'unknown';
  pressedAtMs: number;
  readonly recoveries: number;
}

/** Throws an error that says what is wrong with the amount. */
export function amountFrom(typed: string): string {
  return formatCents(parseTypedAmount(typed));
}

/** A key belongs to what the user means, not to a press: a double click, or a retry after an error, keeps it. */
function isRepeatOf<Fields>(last: Sending<Fields>, fields: Fields): boolean {
  const recent = last.state !== 'answered' || Date.now() - last.pressedAtMs < samePressWithinMs;
  return recent && JSON.stringify(last.fields) === JSON.stringify(fields);
}

export function RequestForm<Fields>({ label, verb, read, send, children }: Props<Fields>): JSX.Element {
  const [answer, setAnswer] = useState<Answer>();
  const last = useRef<Sending<Fields>>(undefined);
  // Whoever still follows a request for this form is told to stop.
  useEffect(
    () => () => {
      last.current = undefined;
    },
    [],
  );
  const touring = controls.value?.tour?.state === 'playing' || controls.value?.tour?.state === 'paused';
  const outageIsOver = recoveries.value !== last.current?.recoveries && last.current?.state === 'unknown';
  const shown = touring ? duringTour : outageIsOver && answer?.outage ? afterOutage : answer;

  async function dispatch(fields: Fields, id: string): Promise<void> {
    const sending: Sending<Fields> = {
      fields,
      id,
      state: 'waiting',
      pressedAtMs: Date.now(),
      recoveries: recoveries.value,
    };
    last.current = sending;
    const say = (news: Answer): boolean => {
      if (last.current === sending) setAnswer(news);
      return last.current === sending;
    };
    say({ tone: 'plain', words: 'Waiting for the answer…' });
    try {
      await send({ ...fields, id }, say);
      sending.state = 'answered';
    } catch (error) {
      sending.state = leavesOutcomeUnknown(error) ? 'unknown' : 'answered';
      const advice = sending.state === 'unknown' ? ` ${safeToRepeat}` : '';
      say({ tone: 'bad', words: (error as Error).message + advice, outage: sending.state === 'unknown' });
    }
  }

  function repeat(): void {
    const sending = last.current;
    if (sending?.state === 'waiting') sending.pressedAtMs = Date.now();
    else if (sending) void dispatch(sending.fields, sending.id);
  }

  function submit(): void {
    try {
      const fields = read();
      if (last.current && isRepeatOf(last.current, fields)) repeat();
      else void dispatch(fields, `page-${newKey().slice(0, 10)}`);
    } catch (error) {
      setAnswer({ tone: 'bad', words: (error as Error).message });
    }
  }

  return (
    <form
      aria-label={label}
      onSubmit={(event) => {
        event.preventDefault();
        if (!touring) submit();
      }}
      onFocusOut={({ currentTarget, relatedTarget }) => {
        // Whoever has been at another control since is not in the middle of a double click.
        const left = relatedTarget instanceof Node && !currentTarget.contains(relatedTarget);
        if (left && last.current) last.current.pressedAtMs = 0;
      }}
      onKeyDown={(event) => event.key === 'Enter' && event.repeat && event.preventDefault()}
    >
      <div class="fields">{children}</div>
      <div class="buttons">
        <button type="submit" class="button primary" aria-disabled={touring}>
          <Send /> {verb}
        </button>
        <Button idle={touring || !last.current} onPress={repeat}>
          <Repeat2 /> Same request again
        </Button>
      </div>
      <div role="status">{shown && <p class={`notice ${shown.tone}`}>{shown.words}</p>}</div>
    </form>
  );
}
