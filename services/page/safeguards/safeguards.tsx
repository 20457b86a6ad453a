import chapters from 'virtual:chapters';
import { Hammer, RotateCcw } from 'lucide-preact';
import type { JSX } from 'preact';
import type { Safeguard } from '../../../shared/safeguards/safeguards.ts';
import { simulator } from '../connection/source.ts';
import { Button } from '../controls/button.tsx';
import { attempt } from '../controls/complaint.tsx';
import { runExperiment } from './experiment.ts';

export const safeguardNames: Record<Safeguard, string> = {
  outbox: 'Outbox',
  nq: 'NQ saved with the balance',
  resending: 'Resending',
  key: 'Key',
};

const weaknesses: Record<Safeguard, { readonly recipe: string; readonly cause: string }> = {
  outbox: {
    recipe: 'In Bank C’s Faults choose send:after-publish, and then Send from A1 to A2.',
    cause: 'With no outbox, a message that is lost in a crash or in the broker is gone for good.',
  },
  nq: {
    recipe: 'In Bank A’s Faults choose apply:after-commit, and then Send from A1 to A2.',
    cause: 'With NQ saved apart, a bank that crashes before it saves NQ applies the message again.',
  },
  resending: {
    recipe: 'In Q2’s faults set Lose to All, Send from A1 to A2, wait for the loss, and press Repair all.',
    cause: 'With no resending, a message that the broker loses never arrives.',
  },
  key: {
    recipe: 'Send from A1 to A2, and then press Same request again.',
    cause: 'With no key, a repeated request moves the money again.',
  },
};

const safeguards = Object.keys(safeguardNames) as Safeguard[];
const switchedOff = (): { now: readonly Safeguard[]; ever: readonly Safeguard[] } =>
  simulator.value?.switchedOff.value ?? { now: [], ever: [] };

export function SafeguardSwitch({ safeguard }: { readonly safeguard: Safeguard }): JSX.Element {
  const { now } = switchedOff();
  const isOn = !now.includes(safeguard);
  const flip = (): void =>
    simulator.value?.switchOff(isOn ? [...now, safeguard] : now.filter((it) => it !== safeguard));
  return (
    <label class="switch">
      <input type="checkbox" role="switch" aria-checked={isOn} checked={isOn} onChange={flip} />
      {safeguardNames[safeguard]} <b aria-hidden="true">{isOn ? 'on' : 'off'}</b>
    </label>
  );
}

/** The switches of the simulated network. */
export function Safeguards(): JSX.Element {
  const { now } = switchedOff();
  const breakIt = (): void => {
    const [safeguard = 'outbox'] = now;
    const experiment = chapters.find((chapter) => chapter.safeguard === safeguard)?.steps.at(-1)?.experiment;
    if (experiment) attempt(runExperiment(experiment.fault, [safeguard]));
  };
  return (
    <section class={`card safeguards ${now.length > 0 ? 'unsafe' : ''}`} aria-labelledby="safeguards">
      <h2 id="safeguards">Safeguards</h2>
      {safeguards.map((safeguard) => (
        <SafeguardSwitch key={safeguard} safeguard={safeguard} />
      ))}
      <span class="buttons">
        <Button onPress={() => simulator.value?.startAfresh()}>
          <RotateCcw /> Start afresh
        </Button>
        <Button onPress={breakIt}>
          <Hammer /> Break it for me
        </Button>
      </span>
      <div class="hint" role="status">
        {now.map((safeguard) => (
          <p key={safeguard}>
            <b>{safeguardNames[safeguard]} is off.</b> To see the harm: {weaknesses[safeguard].recipe}
          </p>
        ))}
      </div>
    </section>
  );
}

/** Stands under a failed audit of the simulated network. */
export function Causes(): JSX.Element {
  const { now, ever } = switchedOff();
  return (
    <p class="causes">
      {ever.map((safeguard) => `${weaknesses[safeguard].cause} `)}
      {now.length < ever.length && 'Switching a safeguard back on does not undo the harm, so the audit still fails.'}
    </p>
  );
}
