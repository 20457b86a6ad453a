import type { Network } from '../model/network.ts';
import { carriesMessages, type Packet } from '../model/packets.ts';
import type { NodeEvent } from '../report/events.ts';
import { spanOf, viewOfCommit } from '../report/views.ts';
import type { Move } from './moves.ts';
import type { Happening } from './worker.ts';
import type { Observer } from './world.ts';

/** Turns what happens in a simulated network into the same events that real nodes report. */
export class EventObserver implements Observer {
  readonly #network: Network;
  readonly #tell: (event: NodeEvent) => void;
  #packet: Packet | undefined;

  constructor(network: Network, tell: (event: NodeEvent) => void) {
    this.#network = network;
    this.#tell = tell;
  }

  moving(_move: Move, packet?: Packet): void {
    this.#packet = packet;
  }

  happened(happening: Happening): void {
    if (happening.type === 'committed') {
      const commit = viewOfCommit(this.#network, happening.node, happening.before, happening.changes);
      if (commit) this.#tell(commit);
    } else if (happening.type === 'sent' && !happening.isCopy && carriesMessages(happening.packet)) {
      this.#tell({ type: 'sent', node: happening.packet.from, range: spanOf(this.#network, happening.packet) });
    }
  }

  moved(move: Move): void {
    if (move.type === 'crash') this.#tell({ type: 'died', node: move.node });
    if (move.type === 'start') this.#tell({ type: 'ready', node: move.node });
    if (!('kind' in move) || !this.#packet || !carriesMessages(this.#packet)) return;
    const range = spanOf(this.#network, this.#packet);
    if (move.type === 'deliver') this.#tell({ type: 'received', node: move.node, range });
    else this.#tell({ type: 'misdelivered', node: move.from, how: move.type, range });
  }
}
