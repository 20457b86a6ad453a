import { Eraser, StepForward, Wrench } from 'lucide-preact';
import type { JSX } from 'preact';
import type { Controls, Picture } from '../../../shared/api/live.ts';
import type { Span } from '../../../shared/report/events.ts';
import { isOwnList } from '../../../shared/report/views.ts';
import { queueTitle } from '../../../shared/report/wording.ts';
import { source } from '../connection/source.ts';
import { numbers } from '../format.ts';
import { isTroubled } from '../picture/what-matters.ts';
import { Button } from './button.tsx';
import { Choice } from './choice.tsx';
import { attempt } from './complaint.tsx';

interface ToolbarProps {
  readonly picture: Picture;
  readonly controls: Controls;
  /** It appears only while a fault is in force or messages are held, which the reader could not otherwise end. */
  readonly onlyIfNeeded: boolean;
}

export function Toolbar({ picture, controls, onlyIfNeeded }: ToolbarProps): JSX.Element | null {
  const broken = picture.nodes.some(isTroubled) || picture.queues.some(({ misdeliveries }) => misdeliveries.length > 0);
  if (onlyIfNeeded && !broken && controls.pace !== 'step') return null;
  const [next] = controls.held;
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
        onChange={(pace) => attempt(source.tell('pace', { pace }))}
      />
      {controls.pace === 'step' && (
        <Button class="primary deliver" idle={!next} onPress={() => attempt(source.tell('step', {}))}>
          <StepForward /> Deliver next: {next ? nameOf(next, picture) : 'nothing can go'}
        </Button>
      )}
      <span class="spacer" />
      <Button idle={!broken} onPress={() => attempt(source.client().liftFaults())}>
        <Wrench /> Repair all
      </Button>
      <Button onPress={() => attempt(source.client().fault({ type: 'wipe-broker' }))}>
        <Eraser /> Wipe the broker
      </Button>
    </div>
  );
}

function nameOf(held: Span, { nodes }: Picture): string {
  if (!isOwnList(held.queue)) return `${queueTitle(held.queue)} ${numbers(held)}`;
  return `release from ${nodes.flatMap(({ accounts }) => accounts).find(({ purpose }) => purpose === 'confirmed')?.id}`;
}
