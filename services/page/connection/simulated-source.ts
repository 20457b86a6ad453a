import scenarios from 'virtual:tours';
import { effect, signal } from '@preact/signals';
import { SimulatedNetwork } from '../../../shared/live/simulated/simulated-network.ts';
import { defaultNetwork } from '../../../shared/model/network.ts';
import type { Safeguard } from '../../../shared/safeguards/safeguards.ts';
import { connect } from './live-state.ts';

/** The safeguards that the simulated network runs without. */
export const removed = signal<readonly Safeguard[]>([]);

let stop: (() => void) | undefined;

/** Shows a new network with its opening balances, which lives in this tab alone. */
export function simulateAfresh(): void {
  stop?.();
  const network = new SimulatedNetwork(defaultNetwork, async (name) => scenarios[name as keyof typeof scenarios]);
  const stopFollowingSwitches = effect(() => network.runWithout(removed.value));
  stop = () => {
    stopFollowingSwitches();
    network.close();
  };
  connect({
    follow(listener) {
      listener.connection('live');
      return network.live.join(listener.update);
    },
    client: (patience) => network.client(patience?.signal),
    tell: (name, body) => network.live.command(name, body),
    outbox: (queue, through) => network.outbox(queue, through),
  });
}
