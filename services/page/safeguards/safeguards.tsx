import { Hammer, Link, RotateCcw } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { type Safeguard, safeguards } from '../../../shared/safeguards/safeguards.ts';
import { address } from '../address.ts';
import { removed, simulateAfresh } from '../connection/simulated-source.ts';
import { Button } from '../controls/button.tsx';
import { opensCaption } from '../controls/caption.tsx';
import { attempt } from '../controls/complaint.tsx';
import { replay } from '../replay/replay.ts';
import { allClear, breakIt, followLink, run, setRemoved } from './break-it.ts';

const switches: Record<Safeguard, readonly [name: string, effect: string]> = {
  outbox: [
    'No outbox',
    'Bank C commits a direct transfer, and then hands its credit to the broker from memory, as #0. Crash it at submit:after-commit.',
  ],
  nq: [
    'NQ in its own transaction',
    'A bank commits the balance, and only then its NQ. Crash Bank A at apply:after-commit.',
  ],
  key: ['No idempotency key', 'Bank C moves the money for every request. Send, and then the same request again.'],
  resending: ['No resending', 'What the broker has taken counts as delivered. Drop the jobs of Q2 for a while.'],
};

export function startSimulator(): void {
  simulateAfresh();
  address.subscribe((link) => link.has('run') && attempt(Promise.resolve(link).then(followLink)));
}

/** The switches of the simulated network, which also stand above a run that breaks it. */
export function Safeguards(): JSX.Element | null {
  if (replay.value && !run.value) return null;
  const onBreak = (): void => {
    // With every safeguard in place, no run will open.
    if (removed.value.length > 0) opensCaption('.safeguards .primary');
    breakIt();
  };
  return (
    <section class={`card safeguards ${removed.value.length > 0 ? 'unsafe' : ''}`} aria-labelledby="safeguards">
      <h2 id="safeguards">Remove a safeguard</h2>
      {safeguards.map((safeguard) => (
        <label key={safeguard} class="switch">
          <input
            type="checkbox"
            role="switch"
            aria-checked={removed.value.includes(safeguard)}
            checked={removed.value.includes(safeguard)}
            onChange={(event) => setRemoved(safeguard, event.currentTarget.checked)}
          />
          {switches[safeguard][0]}
        </label>
      ))}
      <div class="hint" role="status">
        {advice().map((line) => (
          <p key={line}>{line}</p>
        ))}
      </div>
      <span class="buttons">
        {run.value ? (
          <CopyLink />
        ) : (
          <Button onPress={simulateAfresh}>
            <RotateCcw /> Start afresh
          </Button>
        )}
        <Button class="primary" idle={Boolean(run.value) && removed.value.length === 0} onPress={onBreak}>
          <Hammer /> Break it for me
        </Button>
      </span>
    </section>
  );
}

function advice(): string[] {
  const unsafe = removed.value.length > 0;
  if (run.value)
    return [
      unsafe
        ? 'Put the safeguard back to see the same run with it.'
        : 'The same requests and faults, with every safeguard in place.',
    ];
  if (unsafe) return removed.value.map((safeguard) => switches[safeguard][1]);
  return [
    allClear.value ?? 'Take one out and see why it is there. Break the network yourself, or let the explorer find how.',
  ];
}

function CopyLink(): JSX.Element {
  const [copied, setCopied] = useState(false);
  useEffect(() => setCopied(false), [replay.value]);
  const copy = async (): Promise<void> => {
    // Browsers keep the clipboard from a page that is served without TLS.
    if (!navigator.clipboard) throw new Error('Copy the link from the address bar. It names this run.');
    await navigator.clipboard.writeText(location.href);
    setCopied(true);
  };
  return (
    <Button onPress={() => attempt(copy())}>
      <Link /> {copied ? 'Copied' : 'Copy the link'}
    </Button>
  );
}
