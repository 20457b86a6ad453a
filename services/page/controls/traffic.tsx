import { Play, Square } from 'lucide-preact';
import type { JSX } from 'preact';
import type { Controls } from '../../../shared/api/live.ts';
import { tell } from '../connection/api.ts';
import { attempt } from './complaint.tsx';

const usualRates = [0.5, 1, 5, 20, 100, 1_000];

export function Traffic({
  traffic: { running, perSecond, mostPerSecond },
}: {
  readonly traffic: Controls['traffic'];
}): JSX.Element {
  const rates = [...new Set([...usualRates, perSecond, mostPerSecond])].sort((one, other) => one - other);
  return (
    <section class="card traffic" aria-labelledby="traffic">
      <h2 id="traffic">Demo traffic</h2>
      <select
        aria-label="Rate of demo traffic"
        value={perSecond}
        onChange={(event) => attempt(tell('traffic', { perSecond: Number(event.currentTarget.value) }))}
      >
        {rates.map((rate) => (
          <option key={rate} value={rate}>
            {rate.toLocaleString('en-US')}/s
          </option>
        ))}
      </select>
      <button type="button" class="button" onClick={() => attempt(tell('traffic', { running: !running }))}>
        {running ? <Square /> : <Play />} {running ? 'Stop' : 'Start'}
      </button>
    </section>
  );
}
