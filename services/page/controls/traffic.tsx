import { Play, Square } from 'lucide-preact';
import type { JSX } from 'preact';
import type { Controls } from '../../../shared/api/live.ts';
import { source } from '../connection/source.ts';
import { Button } from './button.tsx';
import { attempt } from './complaint.tsx';
import { SelectField } from './fields.tsx';

const usualRates = [0.5, 1, 5, 20, 100, 1_000];

export function Traffic({
  traffic: { running, perSecond, mostPerSecond },
}: {
  readonly traffic: Controls['traffic'];
}): JSX.Element {
  const rates = [...new Set([...usualRates.filter((rate) => rate < mostPerSecond), perSecond, mostPerSecond])].sort(
    (one, other) => one - other,
  );
  return (
    <section class="card traffic" aria-labelledby="traffic">
      <h2 id="traffic">Demo traffic</h2>
      <SelectField
        bare
        label="Rate of demo traffic"
        value={String(perSecond)}
        options={rates.map((rate) => [String(rate), `${rate.toLocaleString('en-US')}/s`])}
        onChange={(rate) => attempt(source.tell('traffic', { perSecond: Number(rate) }))}
      />
      <Button toggles onPress={() => attempt(source.tell('traffic', { running: !running }))}>
        {running ? <Square /> : <Play />} {running ? 'Stop' : 'Start'}
      </Button>
    </section>
  );
}
