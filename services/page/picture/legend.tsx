import type { JSX } from 'preact';

export function Legend(): JSX.Element {
  return (
    <ol class="legend">
      <li>
        <b>The outbox remembers.</b> A bank numbers each message and stores it in its own database, in the transaction
        that causes it.
      </li>
      <li>
        <b>The broker only carries.</b> Whatever it loses is sent again from the outbox, so a message may arrive twice.
      </li>
      <li>
        <b>NQ counts what is done.</b> The receiver applies only the next number, saves NQ with the balance, and skips
        repeats.
      </li>
    </ol>
  );
}
