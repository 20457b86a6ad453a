import { Repeat2, Send } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { parseTypedAmount } from '../../../shared/input/typed-amount.ts';
import { formatCents } from '../../../shared/model/money.ts';
import { Button } from './button.tsx';
import { RequestNotice } from './request-notice.tsx';
import { earlier, latest, type Operation, SentRequest, setAside } from './sent-requests.ts';

/** Longer than the slowest double click. A local transfer is answered well within one. */
const samePressWithinMs = 1_000;

interface RequestFormProps {
  readonly label: string;
  readonly verb: string;
  /** What the fields ask for, as they stand. Throws an error that says what is wrong with them. */
  readonly read: () => Operation;
  /** It has only the one button. */
  readonly simple?: boolean;
  readonly children: ComponentChildren;
}

/** Throws an error that says what is wrong with the amount. */
export function amountFrom(typed: string): string {
  return formatCents(parseTypedAmount(typed));
}

export function RequestForm({ label, verb, read, simple, children }: RequestFormProps): JSX.Element {
  const [mistake, setMistake] = useState<string>();
  const pressedAtMs = useRef(0);
  const shown = latest.value[label];

  function send(request: SentRequest): void {
    setAside(latest.value[label]);
    earlier.value = earlier.value.filter((other) => other !== request);
    latest.value = { ...latest.value, [label]: request };
    pressedAtMs.current = Date.now();
    setMistake(undefined);
    void request.send();
  }

  /**
   * Gives the request to send. A double click, or a retry after an error, reuses the earlier request and so its
   * idempotency key.
   */
  function requestFor(operation: Operation): SentRequest {
    const last = latest.value[label];
    const isDoubleClick = Date.now() - pressedAtMs.current < samePressWithinMs;
    const repeatable = [isDoubleClick || last?.isOpen ? last : undefined, ...earlier.value.filter((it) => it.isOpen)];
    const meant = JSON.stringify(operation.fields);
    return repeatable.find((it) => JSON.stringify(it?.operation.fields) === meant) ?? new SentRequest(operation);
  }

  /** A busy browser may handle the two halves of a double click seconds apart, but it still counts them. */
  function noteDoubleClick({ detail }: MouseEvent): void {
    if (detail > 1) pressedAtMs.current = Date.now();
  }

  function submit(): void {
    try {
      send(requestFor(read()));
    } catch (error) {
      setAside(latest.value[label]);
      setMistake((error as Error).message);
    }
  }

  return (
    <form
      aria-label={label}
      onSubmit={(event) => {
        event.preventDefault();
        submit();
      }}
      onFocusOut={({ currentTarget, relatedTarget }) => {
        // Whoever has been at another control since is not in the middle of a double click.
        const left = relatedTarget instanceof Node && !currentTarget.contains(relatedTarget);
        if (left) pressedAtMs.current = 0;
      }}
      onKeyDown={(event) => event.key === 'Enter' && event.repeat && event.preventDefault()}
    >
      <div class="fields">{children}</div>
      <div class="buttons">
        <button type="submit" class="button primary" onClick={noteDoubleClick}>
          <Send /> {verb}
        </button>
        {!simple && (
          <Button idle={!shown} onPress={() => shown && send(shown)}>
            <Repeat2 /> Same request again
          </Button>
        )}
      </div>
      <div role="status">
        {mistake && <p class="notice bad">{mistake}</p>}
        {shown && !mistake && !earlier.value.includes(shown) && <RequestNotice request={shown} />}
      </div>
    </form>
  );
}
