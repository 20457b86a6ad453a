import { Pause, Play, SkipForward, X } from 'lucide-preact';
import type { JSX } from 'preact';
import type { Controls, TourProgress } from '../../../shared/api/live.ts';
import { tell } from '../connection/api.ts';
import { attempt } from './complaint.tsx';

function start(id: string): void {
  attempt(tell('tour', { action: 'start', id }));
  // On a small screen the list of tours is far below the picture.
  const stage = document.querySelector('.stage');
  if (stage && stage.getBoundingClientRect().top < 0) stage.scrollIntoView();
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
  const order = (action: string) => (): void => attempt(tell('tour', { action }));
  const following = tours.slice(tours.findIndex(({ id }) => id === tour.id) + 1).find(({ obstacle }) => !obstacle);
  const underWay = state === 'playing' || state === 'paused';
  const standing = { finished: 'The end', failed: 'Broken off' }[state as string] ?? `Step ${step} of ${steps}`;
  return (
    <div class={`caption touring ${state}`}>
      <div aria-live="polite">
        <p class="heading">
          <b>{name}</b> {step > 0 && <span>{standing}</span>} {freshAccounts && <span>(on newly opened accounts)</span>}
        </p>
        <p class="sentence">{sentence}</p>
        {result && <p class="hint">{result}</p>}
      </div>
      <div class="buttons">
        {underWay && (
          <>
            <button type="button" class="button" onClick={order(state === 'paused' ? 'resume' : 'pause')}>
              {state === 'paused' ? <Play /> : <Pause />} {state === 'paused' ? 'Play' : 'Pause'}
            </button>
            <button type="button" class="button" onClick={order('next')}>
              <SkipForward /> Next
            </button>
          </>
        )}
        {state === 'finished' && following && (
          <button type="button" class="button primary" onClick={() => start(following.id)}>
            <Play /> Next tour
          </button>
        )}
        <button type="button" class="button" aria-label="Close the tour" onClick={order('close')}>
          <X />
        </button>
      </div>
    </div>
  );
}
