import { ChevronLeft, ChevronRight, X } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { formatCount } from '../../../shared/client/figures.ts';
import { Equation } from '../picture/equation.tsx';
import { Legend } from '../picture/legend.tsx';
import { isCrowded, NetworkPicture } from '../picture/network-picture.tsx';
import { frameAt } from './frames.ts';
import { replay as openReplay, type Replay } from './open-trace.ts';

/** A long trace is listed a stretch at a time. */
const listedAround = 100;

export function ReplayView({ replay: { fileName, trace } }: { readonly replay: Replay }): JSX.Element {
  const [step, setStep] = useState(0);
  const last = trace.steps.length;
  const move = (by: number): void => setStep((current) => Math.min(Math.max(current + by, 0), last));
  const { picture, marks, totals } = frameAt(trace, step);
  const close = (): void => {
    openReplay.value = undefined;
  };

  useEffect(() => {
    const onKey = ({ key, target }: KeyboardEvent): void => {
      // The slider answers the arrow keys by itself.
      if (target instanceof HTMLInputElement && target.type === 'range') return;
      if (key === 'ArrowLeft' || key === 'ArrowRight') move(key === 'ArrowLeft' ? -1 : 1);
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);

  return (
    <div class={`layout replaying ${isCrowded(picture) ? 'wide' : ''}`}>
      <Equation totals={totals} />
      <section class="card stage" aria-labelledby="stage">
        <div class={`caption ${trace.steps[step - 1]?.violates ? 'failed' : ''}`}>
          <div aria-live="polite">
            <div class="heading">
              <h2 id="stage">{fileName}</h2>
              <span>
                Step {formatCount(step)} of {formatCount(last)}
              </span>
            </div>
            <p class="sentence">
              {trace.steps[step - 1]?.text ?? 'The network before the first step. The arrow keys move through the run.'}
            </p>
          </div>
          <div class="buttons">
            <button type="button" class="button" aria-disabled={step === 0} onClick={() => move(-1)}>
              <ChevronLeft /> Back
            </button>
            <button type="button" class="button primary" aria-disabled={step === last} onClick={() => move(1)}>
              Forward <ChevronRight />
            </button>
            <button type="button" class="button" aria-label="Close the trace" onClick={close}>
              <X />
            </button>
          </div>
          <input
            type="range"
            aria-label="Step"
            max={last}
            value={step}
            onInput={(event) => setStep(event.currentTarget.valueAsNumber)}
          />
        </div>
        <NetworkPicture picture={picture} marks={marks} />
        <Legend />
      </section>
      <StepList steps={trace.steps} step={step} onChoose={setStep} />
    </div>
  );
}

interface StepListProps {
  readonly steps: Replay['trace']['steps'];
  readonly step: number;
  readonly onChoose: (step: number) => void;
}

function StepList({ steps, step, onChoose }: StepListProps): JSX.Element {
  const list = useRef<HTMLOListElement>(null);
  useEffect(() => {
    const current = list.current?.querySelector<HTMLElement>('[aria-current="true"]');
    list.current?.scrollTo({ top: current ? current.offsetTop - list.current.clientHeight / 2 : 0 });
  }, [step]);
  const skipped = Math.max(0, step - listedAround);
  return (
    <section class="card steps" aria-labelledby="steps">
      <h2 id="steps">Steps</h2>
      <ol ref={list}>
        {steps.slice(skipped, step + listedAround).map(({ kind, text, violates }, index) => {
          const number = skipped + index + 1;
          return (
            <li key={number}>
              <button type="button" class="item" aria-current={number === step} onClick={() => onChoose(number)}>
                <span class="number">{number}</span>
                <span>
                  {text} {kind === 'fault' && <span class="tag warn">fault</span>}{' '}
                  {violates && <span class="tag bad">the check fails here</span>}
                </span>
              </button>
            </li>
          );
        })}
      </ol>
    </section>
  );
}
