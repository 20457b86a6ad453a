import type { NodeMessage } from '../../shared/control/node-process.ts';
import type { MisdeliveryType } from '../../shared/model/faults.ts';
import type { Node } from '../../shared/model/node.ts';
import { carriesMessages, type Packet, type Range } from '../../shared/model/packets.ts';
import type { Changes, Rows } from '../../shared/model/store.ts';
import type { NodeEvent } from '../../shared/report/events.ts';
import { spanOf, viewOfCommit } from '../../shared/report/views.ts';

const windowMs = 250;
const maxEventsPerWindow = 60;

/**
 * Reports this node's events to its supervisor while a web page is watching. Each goes at once, so a kill loses none.
 */
export class EventReporter {
  node: Node | undefined;
  watching = false;
  readonly #tell: (message: NodeMessage) => unknown;
  #inWindow = 0;

  constructor(tell: (message: NodeMessage) => unknown) {
    this.#tell = tell;
  }

  committed(before: Rows, changes: Changes): void {
    this.#report(({ network, id }) => viewOfCommit(network, id, before, changes));
  }

  range(type: 'sent' | 'received', packet: Packet): void {
    if (carriesMessages(packet))
      this.#report(({ network, id }) => ({ type, node: id, range: spanOf(network, packet) }));
  }

  misdelivered(how: MisdeliveryType, range: Range): void {
    this.#report(({ network, id }) => ({ type: 'misdelivered', node: id, how, range: spanOf(network, range) }));
  }

  /** Under load, only the first few events of each time window are built and sent. The others are only counted. */
  #report(make: (node: Node) => NodeEvent | undefined): void {
    const { node } = this;
    if (!this.watching || !node) return;
    if (this.#inWindow === 0) setTimeout(() => this.#endWindow(node), windowMs);
    const event = ++this.#inWindow <= maxEventsPerWindow && make(node);
    if (event) this.#tell({ type: 'event', event });
  }

  #endWindow({ id: node }: Node): void {
    const dropped = this.#inWindow - maxEventsPerWindow;
    this.#inWindow = 0;
    if (dropped > 0) this.#tell({ type: 'event', event: { type: 'sampled', node, dropped } });
  }
}
