import { signal } from '@preact/signals';
import { networkOf } from '../../../shared/live/chapters/chapter.ts';
import { decodeHistory, encodeHistory } from '../../../shared/live/simulated/action-history.ts';
import { SimulatedNetwork } from '../../../shared/live/simulated/simulated-network.ts';
import { defaultNetwork } from '../../../shared/model/network.ts';
import type { Safeguard } from '../../../shared/safeguards/safeguards.ts';
import { goTo, linkTo, noteInAddress, type Place, place, showsEverything } from '../address.ts';
import { connect } from './live-state.ts';
import { type Source, source } from './source.ts';

export { playChapter } from '../../../shared/live/chapters/chapter-run.ts';

/** The safeguards that are off now, and those that have been off since the network started. */
export const switchedOff = signal<{ now: readonly Safeguard[]; ever: readonly Safeguard[] }>({ now: [], ever: [] });

/** Why the state in the address could not be brought back. */
export const stateProblem = signal<{ readonly at: Place; readonly problem: string }>();

let shown: { network: SimulatedNetwork; source: Source; at: Place; state: string | undefined } | undefined;

/** Shows a network that lives in this tab alone, in the state that the address gives. */
export function simulate(at: Place): void {
  if (shown && shown.source === source && shown.at.chapter === at.chapter && shown.state === at.state) {
    shown.at = at;
    return;
  }
  shown?.network.close();
  const network = networkAt(at);
  const { simulation } = network;
  const current: typeof shown = { network, at, state: at.state, source: sourceOf(network) };
  shown = current;
  simulation.onAction = () => {
    // Demo traffic goes on while a lab or a chapter is on show, whose address must stay as it is.
    if (place.peek() !== current.at) return;
    current.state = encodeHistory(simulation.history);
    noteInAddress({ state: current.state });
  };
  tellSwitches(network);
  connect(current.source);
}

function networkAt(at: Place): SimulatedNetwork {
  const definition = at.chapter ? networkOf(at.chapter) : defaultNetwork;
  try {
    if (at.state) return new SimulatedNetwork(definition, decodeHistory(at.state));
  } catch (error) {
    stateProblem.value = { at, problem: (error as Error).message };
  }
  // A newcomer should be able to follow each message.
  const slow = { node: definition.clearing, steering: { type: 'pace', pace: 'slow' } } as const;
  return new SimulatedNetwork(definition, at.chapter || !showsEverything.peek() ? [[0, slow]] : []);
}

function sourceOf(network: SimulatedNetwork): Source {
  return {
    isSimulated: true,
    follow(listener) {
      listener.connection('live');
      return network.live.join(listener.update);
    },
    client: (patience) => network.client(patience?.signal),
    tell: (name, body) => network.live.command(name, body),
    outbox: (queue, through) => network.outbox(queue, through),
  };
}

function tellSwitches({ simulation }: SimulatedNetwork): void {
  switchedOff.value = { now: simulation.removed, ever: [...simulation.everRemoved] };
}

export function switchOff(safeguards: readonly Safeguard[]): void {
  if (!shown) return;
  shown.network.runWithout(safeguards);
  tellSwitches(shown.network);
}

/** Brings back the opening balances and every safeguard. The browser's Back returns to the network as it was. */
export function startAfresh(): void {
  const { chapter, step } = place.peek();
  shown?.network.close();
  shown = undefined;
  goTo(chapter ? linkTo(chapter, step) : `#view=${showsEverything.peek() ? 'all' : 'simple'}`);
}
