import { Eraser, StepForward, Wrench } from 'lucide-preact';
import type { JSX } from 'preact';
import type { Controls, Picture } from '../../../shared/api/live.ts';
import { client, tell } from '../connection/api.ts';
import { Choice } from './choice.tsx';
import { attempt } from './complaint.tsx';

interface Props {
  readonly picture: Picture;
  readonly controls: Controls;
  readonly sampled: boolean;
}

export function Toolbar({ picture, controls, sampled }: Props): JSX.Element {
  const broken =
    picture.nodes.some(
      ({ state, cut, crashAt }) => state === 'stopped' || state === 'paused' || cut || crashAt.length > 0,
    ) || picture.queues.some(({ misdeliveries }) => misdeliveries.length > 0);
  return (
    <div class="toolbar">
      <Choice
        label="Pace of deliveries"
        options={[
          ['normal', 'Real time'],
          ['slow', 'Slow motion'],
          ['step', 'Step by step'],
        ]}
        value={controls.pace}
        onChange={(pace) => attempt(tell('pace', { pace }))}
      />
      {controls.pace === 'step' && (
        <button type="button" class="button primary" onClick={() => attempt(tell('step', {}))}>
          <StepForward /> Deliver next
        </button>
      )}
      {sampled && <p class="tag warn">Busy: moving messages are a sample</p>}
      <span class="spacer" />
      {broken && (
        <button type="button" class="button" onClick={() => attempt(client().liftFaults())}>
          <Wrench /> Repair all
        </button>
      )}
      <button type="button" class="button" onClick={() => attempt(client().fault({ type: 'wipe-broker' }))}>
        <Eraser /> Wipe the broker
      </button>
    </div>
  );
}
