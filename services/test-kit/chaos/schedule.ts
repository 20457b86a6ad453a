import { reachablePoints } from '../../../shared/api/faults.ts';
import type { CrashPoint } from '../../../shared/model/crash-points.ts';
import { type Network, type NodeId, nodesOf, queuesOf } from '../../../shared/model/network.ts';
import { Random } from '../../../shared/sim/random.ts';
import type { ProxiedLink } from '../link-proxies.ts';
import { type ChaosKind, chaosFaultWeights } from './kinds.ts';

/** A fault and its possible targets. Each kind of fault uses only some of the fields. */
export interface ChaosFault {
  readonly kind: ChaosKind;
  readonly node: NodeId;
  readonly point: CrashPoint;
  readonly queue: string;
  readonly rate: number;
  readonly link: ProxiedLink;
}

/** Faults that strike together and are lifted together. */
export interface Round {
  readonly quietMs: number;
  readonly chaosFaults: readonly ChaosFault[];
  readonly lastingMs: number;
  /** The next round does not wait for recovery, so that it strikes nodes that are still recovering. */
  readonly hurried: boolean;
}

/** An endless series of rounds of faults. A seed repeats the series, but not the work that each fault interrupts. */
export function* faultSchedule(seed: number, network: Network, kinds: readonly ChaosKind[]): Generator<Round, never> {
  const random = new Random(seed);
  const deck: ChaosKind[] = [];
  // The kinds are drawn from a shuffled list without replacement, so that even a short run meets every kind.
  const deal = (): ChaosKind => {
    if (deck.length === 0) deck.push(...kinds.flatMap((kind) => Array<ChaosKind>(chaosFaultWeights[kind]).fill(kind)));
    return deck.splice(random.between(0, deck.length - 1), 1)[0] as ChaosKind;
  };
  const chaosFault = (): ChaosFault => {
    const node = random.pick([...nodesOf(network), network.clearing]);
    return {
      kind: deal(),
      node,
      point: random.pick(reachablePoints(network, node)),
      queue: random.pick(queuesOf(network)).name,
      rate: random.pick([0.3, 0.6, 1]),
      link: random.pick(['database', 'broker']),
    };
  };
  for (;;) {
    yield {
      quietMs: random.between(50, 400),
      chaosFaults: Array.from({ length: kinds.length === 0 ? 0 : random.pick([1, 1, 1, 2, 3]) }, chaosFault),
      lastingMs: random.between(200, random.chance(0.1) ? 3_000 : 900),
      hurried: random.chance(0.25),
    };
  }
}
