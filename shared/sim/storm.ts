import type { NodeId } from '../model/network.ts';
import type { Random } from './random.ts';
import type { Scheduler, StepOutcome, Weather } from './scheduler.ts';
import { canMeet, type Job, type Worker } from './worker.ts';

export const faultKinds = [
  'crash',
  'failed-transaction',
  'unknown-commit',
  'drop',
  'duplicate',
  'delay',
  'partition',
  'wipe-broker',
  'second-worker',
  'pause',
] as const;

export type FaultKind = (typeof faultKinds)[number];

/** The chance of each fault in a storm of middling strength: per effect, per packet, or per outage drawn. */
const usualRates: Record<FaultKind, number> = {
  crash: 0.004,
  'failed-transaction': 0.01,
  'unknown-commit': 0.02,
  drop: 0.06,
  duplicate: 0.06,
  delay: 0.06,
  partition: 0.3,
  'wipe-broker': 0.15,
  'second-worker': 0.3,
  pause: 0.15,
};

const outageMs = [5, 50, 400, 2_500, 6_000];

/** Random faults. Each run leaves some kinds out and has its own rates, since one fault can mask another. */
export class Storm implements Weather {
  readonly #random: Random;
  readonly #rates: Record<FaultKind, number>;
  readonly #slowestStepMs: number;
  #raging = true;

  constructor(random: Random, kinds: readonly FaultKind[]) {
    this.#random = random;
    this.#slowestStepMs = random.pick([1, 3, 10]);
    const strengths = kinds.length > 2 ? [0, 0, 0.3, 1, 1, 3] : [1, 3, 6];
    const rateOf = (kind: FaultKind): number => (kinds.includes(kind) ? usualRates[kind] * random.pick(strengths) : 0);
    this.#rates = Object.fromEntries(faultKinds.map((kind) => [kind, rateOf(kind)])) as Record<FaultKind, number>;
  }

  /** Puts the faults that strike out of the blue on the agenda, spread over the length of the storm. */
  brew(scheduler: Scheduler, durationMs: number, outages: number, beginPause: () => void): void {
    const random = this.#random;
    const nodes = [...scheduler.world.sites.keys()];
    // The clearing bank takes part in everything, so it is struck more often.
    const target = (): NodeId => (random.chance(0.25) ? scheduler.world.network.clearing : random.pick(nodes));
    const later = (run: () => void): void => scheduler.after(random.between(0, durationMs), run);
    const lasting = (end: () => void): void => scheduler.after(random.between(1, random.pick(outageMs)), end);
    scheduler.restartAfterMs = () => random.between(1, random.pick([5, 5, 50, 400, 2_500]));

    for (let count = 0; count < outages; count++) {
      const node = target();
      const site = scheduler.world.site(node);
      if (this.#strikes('wipe-broker')) later(() => scheduler.apply({ type: 'wipe-broker' }));
      if (this.#rates.crash > 0 && random.chance(0.1)) later(() => scheduler.kill(node, 0));
      if (this.#strikes('partition')) {
        later(() => scheduler.apply({ type: 'cut', node }) && lasting(() => scheduler.apply({ type: 'heal', node })));
      }
      if (this.#strikes('second-worker')) {
        later(() => {
          scheduler.apply({ type: 'start', node, worker: 1 });
          if (random.chance(0.5)) lasting(() => this.#raging && scheduler.apply({ type: 'crash', node, worker: 1 }));
        });
      }
      if (this.#strikes('pause')) {
        later(() => {
          const worker = site.workers[random.between(0, site.workers.length - 1)];
          if (!worker) return;
          beginPause();
          scheduler.pause(worker);
          lasting(() => scheduler.resume(worker));
        });
      }
    }
  }

  calm(): void {
    this.#raging = false;
  }

  stepMs(): number {
    return this.#random.between(0, this.#slowestStepMs);
  }

  forecast(): ReturnType<Weather['forecast']> {
    const random = this.#random;
    const afterMs = this.#strikes('delay') ? random.between(1, random.pick(outageMs)) : 2;
    if (this.#strikes('drop')) return { afterMs, fate: 'drop' };
    return { afterMs, fate: this.#strikes('duplicate') ? 'duplicate' : 'deliver' };
  }

  outcome(_worker: Worker, { effect }: Job): StepOutcome {
    if (!this.#raging || !effect) return 'step';
    // A crash next to a commit is the one most likely to tear something.
    const weight = effect.type === 'transact' ? 4 : 1;
    if (this.#random.chance(this.#rates.crash * weight))
      return this.#random.chance(0.3) ? 'crash-before' : 'crash-after';
    if (canMeet(effect, 'fail') && this.#strikes('failed-transaction')) return 'fail';
    return canMeet(effect, 'lose-commit') && this.#strikes('unknown-commit') ? 'lose-commit' : 'step';
  }

  choose(count: number): number {
    return this.#random.between(0, count - 1);
  }

  #strikes(kind: FaultKind): boolean {
    return this.#raging && this.#random.chance(this.#rates[kind]);
  }
}
