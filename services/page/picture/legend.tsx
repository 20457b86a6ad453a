import type { JSX } from 'preact';
import { meanings } from '../controls/term.tsx';

export function Legend(): JSX.Element {
  return (
    <ul class="legend">
      {(['Outbox', 'Broker', 'NQ'] as const).map((term) => (
        <li key={term}>
          <b>{term}.</b> {meanings[term.toLowerCase() as Lowercase<typeof term>]}
        </li>
      ))}
    </ul>
  );
}
