import { Pause, Play, SkipForward } from 'lucide-preact';
import type { JSX } from 'preact';
import type { Controls, TourProgress } from '../../../shared/api/live.ts';
import { source } from '../connection/source.ts';
import { Button } from './button.tsx';
import { Caption, opensCaption } from './caption.tsx';
import { attempt } from './complaint.tsx';

function start(id: string): void {
  opensCaption(`[data-tour="${id}"]`);
  attempt(source.tell('tour', { action: 'start', id }));
}

export function TourList({ controls: { tours, tour } }: { readonly controls: Controls }): JSX.Element {
  const obstacles = new Set(tours.map(({ obstacle }) => obstacle).filter(Boolean));
  return (
    <section class="card tours" aria-labelledby="tours">
      <h2 id="tours">Take a tour</h2>
      <ol>
        {tours.map(({ id, name, obstacle }, index) => (
          <li key={id}>
            <button
              type="button"
              class="item"
              disabled={obstacle !== null}
              data-tour={id}
              aria-current={tour?.id === id}
              onClick={() => start(id)}
            >
              <span class="number" aria-hidden="true">
                {index + 1}
              </span>
              <span>{name}</span>
              <Play />
            </button>
          </li>
        ))}
      </ol>
      {[...obstacles].map((obstacle) => (
        <p key={obstacle} class="hint">
          {obstacle}
        </p>
      ))}
    </section>
  );
}

export function TourCaption({
  tour,
  tours,
}: {
  readonly tour: TourProgress;
  readonly tours: Controls['tours'];
}): JSX.Element {
  const { name, state, step, steps, sentence, result, freshAccounts } = tour;
  const order = (action: 'pause' | 'resume' | 'next' | 'close') => (): void => attempt(source.tell('tour', { action }));
  const following = tours.slice(tours.findIndex(({ id }) => id === tour.id) + 1).find(({ obstacle }) => !obstacle);
  const underWay = state === 'playing' || state === 'paused';
  const standing = { finished: 'The end', failed: 'Broken off' }[state as string] ?? `Step ${step} of ${steps}`;
  const heading = (
    <>
      <b>{name}</b> {step > 0 && <span>{standing}</span>} {freshAccounts && <span>(on newly opened accounts)</span>}
    </>
  );
  const buttons = underWay ? (
    <>
      <Button toggles onPress={order(state === 'paused' ? 'resume' : 'pause')}>
        {state === 'paused' ? <Play /> : <Pause />} {state === 'paused' ? 'Play' : 'Pause'}
      </Button>
      <Button onPress={order('next')}>
        <SkipForward /> Next
      </Button>
    </>
  ) : (
    state === 'finished' &&
    following && (
      <Button class="primary" onPress={() => start(following.id)}>
        <Play /> Next tour
      </Button>
    )
  );
  return (
    <Caption
      failed={state === 'failed'}
      heading={heading}
      sentence={sentence}
      remark={result}
      buttons={buttons}
      closeLabel="Close the tour"
      onClose={order('close')}
    />
  );
}
