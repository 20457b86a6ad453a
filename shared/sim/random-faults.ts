import type { NodeId } from '../model/network.ts';
import type { Random } from './random.ts';
import type { Conditions, Scheduler, StepOutcome } from './scheduler.ts';
import { canMeet, type Job, type Worker } from './worker.ts';

/** The faults that the protocol survives with nothing lost. */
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

/** Adds `restore`, which does lose commits. The guarantee then is that no money is made or lost unnoticed. */
export const allFaultKinds = [...faultKinds, 'restore'] as const;

export type FaultKind = (typeof allFaultKinds)[number];

/** The usual chance of each fault: per step of I/O, per packet, or per burst of faults, depending on its kind. */
const usualRates = {
  crash: 0.004,
  'failed-transaction': 0.01,
  'unknown-commit': 0.02,
  drop: 0.06,
  duplicate: 0.06,
  delay: 0.06,
  partition: 0.6,
  'wipe-broker': 0.4,
  'second-worker': 0.5,
  pause: 0.3,
};

const outageMs = [5, 50, 400, 4_000, 8_000];

type Rates = typeof usualRates;

/** Most runs have no restore, because restoring only some nodes turns off the checks that follow each commit. */
const shareOfRunsWithRestores = 0.3;

/** Random faults, in bursts. Each burst leaves some kinds out and has its own rates, since one fault can mask another. */
export class RandomFaults implements Conditions {
  /** How often a process was paused. It is counted here because a pause leaves no move in the run's record. */
  pauses = 0;
  readonly #random: Random;
  readonly #kinds: readonly FaultKind[];
  readonly #slowestStepMs: number;
  readonly #restores: boolean;
  #rates: Rates;
  #raging = true;

  constructor(random: Random, kinds: readonly FaultKind[]) {
    this.#random = random;
    this.#kinds = kinds;
    this.#slowestStepMs = random.pick([1, 3, 10]);
    this.#rates = this.#drawRates();
    this.#restores = kinds.includes('restore') && (kinds.length === 1 || random.chance(shareOfRunsWithRestores));
  }

  /** Schedules one burst of faults, with the crashes and outages that happen at random times during it. */
  addBurst(scheduler: Scheduler, fromMs: number, untilMs: number): void {
    const random = this.#random;
    const rates = this.#drawRates();
    const { simulatedNodes, network } = scheduler.world;
    const longestRestartMs = random.pick([5, 5, 50, 400, 2_500]);
    scheduler.after(fromMs, () => {
      this.#rates = rates;
      scheduler.restartAfterMs = () => random.between(1, longestRestartMs);
    });

    const maybe = (rate: number, strike: (node: NodeId) => void): void => {
      // The clearing bank takes part in everything, so it is picked for faults more often.
      const node = random.chance(0.25) ? network.clearing : random.pick([...simulatedNodes.keys()]);
      if (random.chance(rate)) scheduler.after(random.between(fromMs, untilMs), () => strike(node));
    };
    const lasting = (end: () => void): void => scheduler.after(random.between(1, random.pick(outageMs)), end);
    maybe(rates['wipe-broker'], () => scheduler.apply({ type: 'wipe-broker' }));
    maybe(rates.crash > 0 ? 0.2 : 0, (node) => scheduler.kill(node, 0));
    maybe(rates.partition, (node) => {
      if (scheduler.apply({ type: 'cut', node })) lasting(() => scheduler.apply({ type: 'heal', node }));
    });
    // An ATM decides without its bank only after a silence longer than its time-out, so add an outage that long.
    if (network.atms.length > 0 && random.chance(rates.partition / 4)) {
      const { id: node, timeoutMs } = random.pick(network.atms);
      scheduler.after(fromMs, () => scheduler.apply({ type: 'cut', node }));
      scheduler.after(untilMs + timeoutMs + random.between(0, 1_000), () => scheduler.apply({ type: 'heal', node }));
    }
    maybe(rates['second-worker'], (node) => {
      scheduler.apply({ type: 'start', node, worker: 1 });
      if (random.chance(0.7)) lasting(() => this.#raging && scheduler.apply({ type: 'crash', node, worker: 1 }));
    });
    maybe(rates.pause, (node) => {
      const { workers } = scheduler.world.simulatedNode(node);
      const worker = workers[random.between(0, workers.length - 1)];
      if (!worker) return;
      this.pauses++;
      scheduler.pause(worker);
      lasting(() => scheduler.resume(worker));
    });
    if (this.#restores) this.#addRestores(scheduler, fromMs, untilMs);
  }

  /** Schedules a backup, and later a restore of one node or all. A second restore may follow, of the rest or of all. */
  #addRestores(scheduler: Scheduler, fromMs: number, untilMs: number): void {
    const random = this.#random;
    const all = [...scheduler.world.simulatedNodes.keys()];
    const one = random.chance(0.25) ? scheduler.world.network.clearing : random.pick(all);
    const rest = all.filter((node) => node !== one);
    let atMs = random.between(fromMs, untilMs);
    scheduler.after(atMs, () => scheduler.apply({ type: 'backup' }));
    for (const nodes of random.pick([[all], [all], [all, all], [[one]], [[one]], [[one], rest], [[one], all]])) {
      const whileRunning = random.chance(0.3);
      atMs += random.between(0, random.pick([0, 20, 100, 400, 2_000]));
      scheduler.after(atMs, () => scheduler.restore(nodes, whileRunning));
    }
  }

  calm(): void {
    this.#raging = false;
  }

  stepMs(): number {
    return this.#random.between(0, this.#slowestStepMs);
  }

  fateOf(): ReturnType<Conditions['fateOf']> {
    const random = this.#random;
    const afterMs = this.#occurs('delay') ? random.between(1, random.pick(outageMs)) : 2;
    if (this.#occurs('drop')) return { afterMs, fate: 'drop' };
    return { afterMs, fate: this.#occurs('duplicate') ? 'duplicate' : 'deliver' };
  }

  outcome(_worker: Worker, { effect }: Job): StepOutcome {
    if (!this.#raging || !effect) return 'step';
    // Crash more often next to a commit, which is where a crash is most likely to expose a bug.
    const weight = effect.type === 'transact' ? 4 : 1;
    if (this.#random.chance(this.#rates.crash * weight))
      return this.#random.chance(0.3) ? 'crash-before' : 'crash-after';
    if (canMeet(effect, 'failed-transaction') && this.#occurs('failed-transaction')) return 'failed-transaction';
    return canMeet(effect, 'unknown-commit') && this.#occurs('unknown-commit') ? 'unknown-commit' : 'step';
  }

  choose(count: number): number {
    return this.#random.between(0, count - 1);
  }

  #drawRates(): Rates {
    const strengths = this.#kinds.length > 2 ? [0, 0, 0.3, 1, 1, 3] : [1, 3, 6];
    const rates = { ...usualRates };
    for (const kind of faultKinds) rates[kind] *= this.#kinds.includes(kind) ? this.#random.pick(strengths) : 0;
    return rates;
  }

  #occurs(kind: keyof Rates): boolean {
    return this.#raging && this.#random.chance(this.#rates[kind]);
  }
}
