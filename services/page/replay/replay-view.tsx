import { ChevronLeft, ChevronRight, Pause, Play } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { formatCount } from '../../../shared/report/figures.ts';
import { Button } from '../controls/button.tsx';
import { Caption } from '../controls/caption.tsx';
import { Equation } from '../picture/equation.tsx';
import { Legend } from '../picture/legend.tsx';
import { isCrowded, NetworkPicture } from '../picture/network-picture.tsx';
import { frameAt, keyAccountsOf } from './frames.ts';
import type { Replay } from './replay.ts';

/** A long trace is listed a stretch at a time. */
const listedAround = 100;
const readingMs = { least: 1_200, perCharacter: 20 };
const beforeFirstStep = 'The network before the first step. The arrow keys move through the run.';

export function ReplayView({ replay }: { readonly replay: Replay }): JSX.Element {
  const { title, trace, onClose } = replay;
  const last = trace.steps.length;
  const within = (step: number): number => Math.min(Math.max(step, 0), last);
  // Another run starts afresh, in the same view, so that a control which chose it keeps the focus.
  const [place, setPlace] = useState<{ replay?: Replay; step: number; playing: boolean }>({ step: 0, playing: false });
  const start = { replay, step: 0, playing: replay.playing ?? false };
  const { step, playing: wantsToPlay } = place.replay === replay ? place : start;
  const playing = wantsToPlay && step < last;
  const go = (to: number, play = false): void => setPlace({ replay, step: within(to), playing: play });
  const move = (by: number): void =>
    setPlace((now) => ({ replay, step: within((now.replay === replay ? now : start).step + by), playing: false }));
  const sentence = trace.steps[step - 1]?.text ?? beforeFirstStep;
  const { picture, marks, totals } = frameAt(trace, step);
  const keyAccounts = useMemo(() => keyAccountsOf(trace), [trace]);

  useEffect(() => {
    if (!playing) return;
    const timer = setTimeout(
      () => go(step + 1, true),
      readingMs.least + (step && readingMs.perCharacter * sentence.length),
    );
    return () => clearTimeout(timer);
  }, [replay, step, playing]);

  const heading = (
    <>
      <b>{title}</b>
      <span>
        Step {formatCount(step)} of {formatCount(last)}
      </span>
    </>
  );
  const buttons = (
    <>
      <Button toggles onPress={() => go(step === last ? 0 : step, !playing)}>
        {playing ? <Pause /> : <Play />} {playing ? 'Pause' : 'Play'}
      </Button>
      <Button idle={step === 0} onPress={() => move(-1)}>
        <ChevronLeft /> Back
      </Button>
      <Button class="primary" idle={step === last} onPress={() => move(1)}>
        Forward <ChevronRight />
      </Button>
    </>
  );
  return (
    <div class={`layout replaying ${isCrowded(picture) ? 'wide' : ''}`}>
      <Equation picture={picture} totals={totals} />
      <section class="card stage" aria-labelledby="stage">
        <h2 id="stage" class="unseen">
          The run
        </h2>
        <Caption
          failed={trace.steps[step - 1]?.violates ?? false}
          heading={heading}
          sentence={sentence}
          buttons={buttons}
          closeLabel="Close the trace"
          onClose={onClose}
          onMove={move}
        >
          <input
            type="range"
            aria-label="Step"
            max={last}
            value={step}
            onInput={(event) => go(event.currentTarget.valueAsNumber)}
          />
        </Caption>
        <NetworkPicture picture={picture} marks={marks} spotlight={keyAccounts} />
        <Legend />
      </section>
      <StepList steps={trace.steps} step={step} onChoose={go} />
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
                  {violates && <span class="tag bad">it goes wrong here</span>}
                </span>
              </button>
            </li>
          );
        })}
      </ol>
    </section>
  );
}
