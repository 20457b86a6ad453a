import { signal } from '@preact/signals';
import type { ComponentChildren, JSX } from 'preact';

export const meanings = {
  transaction: 'A group of changes to one database that are saved together, or not at all. To commit is to save it.',
  broker: 'The server that carries messages between banks. It may lose, repeat or reorder them.',
  queue: 'A line of numbered messages from one bank to another. Q1 leads to Bank A, and Q2 to Bank B.',
  outbox: 'A table of messages to send, which is saved together with the transfer. It survives a crash.',
  memory: 'What a running program holds and has not saved in its database. A crash wipes it.',
  nq: 'The Number of messages from its Queue that a bank has applied. It lets the bank skip a repeat.',
  resending: 'The sender asks a silent receiver for its NQ, and sends every later message again.',
  key: 'A unique name for a request, also called an idempotency key. A retry has the same key, so it moves no money.',
  'in flight': 'The messages that have been written and not yet applied.',
  receipt: 'A bank’s message to the clearing bank, which says how many messages it has applied.',
  'still to post':
    'What the messages in flight will add to the balances, less what they will take. It may be negative.',
  audit: 'A check of every balance against the transfers that were accepted.',
  'clearing bank': 'The bank that takes every request, and sends the other banks their messages.',
  'holding account':
    'The clearing bank’s own account for an amount that is on its way: first requested, then confirmed.',
  'partition mode': 'The ATM cannot reach the bank, so it pays up to a limit without asking, and reports it later.',
  route: 'Direct sends the debit and the credit at once. Holding sends the credit only after the payer has paid.',
} as const;

export type TermName = keyof typeof meanings;

const explained = signal<{ readonly name: TermName; readonly element: Element }>();

function hide(): void {
  explained.value = undefined;
}

/** A word that explains itself on hover, on focus or on a tap. */
export function Term({ name, children }: { name: TermName; children?: ComponentChildren }): JSX.Element {
  const show = ({ currentTarget }: Event): void => {
    explained.value = { name, element: currentTarget as Element };
  };
  const handlers = { onMouseEnter: show, onFocus: show, onMouseLeave: hide, onBlur: hide };
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard can ask for the meaning only by reaching the word
    <dfn tabIndex={0} aria-description={meanings[name]} {...handlers}>
      {children ?? name}
    </dfn>
  );
}

addEventListener('scroll', hide);
addEventListener('keydown', ({ key }) => key !== 'Tab' && hide());

/** One tooltip serves every term, so that no card can clip it and it can be kept on the screen. */
export function Meaning(): JSX.Element | null {
  if (!explained.value?.element.isConnected) return null;
  const { left, top, bottom } = explained.value.element.getBoundingClientRect();
  const vertical = bottom < innerHeight * 0.7 ? { top: bottom + 6 } : { bottom: innerHeight - top + 6 };
  const inPixels = Object.fromEntries(Object.entries(vertical).map(([side, px]) => [side, `${px}px`]));
  return (
    <p class="meaning" role="tooltip" style={{ '--left': `${left}px`, ...inPixels }}>
      {meanings[explained.value.name]}
    </p>
  );
}
