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
        <b>NQ counts.</b> The receiver applies only number NQ + 1, and saves the balance and NQ together. A repeat is
        skipped.
      </li>
    </ol>
  );
}
