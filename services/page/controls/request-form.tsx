import { Repeat2, Send } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { newKey } from '../../../shared/client/client.ts';
import { leavesOutcomeUnknown } from '../../../shared/client/errors.ts';
import { parseTypedAmount } from '../../../shared/input/typed-amount.ts';
import { formatCents } from '../../../shared/model/money.ts';

export interface Answer {
  readonly tone: 'good' | 'plain' | 'warn' | 'bad';
  readonly words: ComponentChildren;
}

/** Sends one request under one key, however often it is called, and says what it is answered as that changes. */
export type KeyedRequest = (say: (answer: Answer) => void) => Promise<void>;

const afterNoOutcome = 'Once it is back, “Same request again” is safe: one key moves money only once.';

interface Props {
  readonly label: string;
  readonly verb: string;
  /** Makes a request with a new key from the fields as they stand. */
  readonly prepare: () => KeyedRequest;
  readonly children: ComponentChildren;
}

export function newPageKey(): string {
  return `page-${newKey().slice(0, 10)}`;
}

/** Throws an error that says what is wrong with the amount. */
export function amountFrom(typed: string): string {
  return formatCents(parseTypedAmount(typed));
}

export function RequestForm({ label, verb, prepare, children }: Props): JSX.Element {
  const [answer, setAnswer] = useState<Answer>();
  const last = useRef<KeyedRequest>(undefined);
  const sendings = useRef(0);

  async function send(again: boolean): Promise<void> {
    const sending = ++sendings.current;
    const say = (news: Answer): void => {
      if (sending === sendings.current) setAnswer(news);
    };
    try {
      if (!again) last.current = prepare();
      say({ tone: 'plain', words: 'Waiting for the answer…' });
      await last.current?.(say);
    } catch (error) {
      const advice = leavesOutcomeUnknown(error) ? ` ${afterNoOutcome}` : '';
      say({ tone: 'bad', words: (error as Error).message + advice });
    }
  }

  return (
    <form
      aria-label={label}
      onSubmit={(event) => {
        event.preventDefault();
        void send(false);
      }}
    >
      <div class="fields">{children}</div>
      <div class="buttons">
        <button type="submit" class="button primary">
          <Send /> {verb}
        </button>
        <button type="button" class="button" disabled={!last.current} onClick={() => send(true)}>
          <Repeat2 /> Same request again
        </button>
      </div>
      <div role="status">{answer && <p class={`notice ${answer.tone}`}>{answer.words}</p>}</div>
    </form>
  );
}
