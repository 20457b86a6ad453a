import type { NodeFaults, NodeMessage } from '../../shared/control/node-process.ts';
import type { CrashPoint } from '../../shared/model/crash-points.ts';
import type { MisdeliveryType } from '../../shared/model/faults.ts';
import { carriesMessages, type Packet } from '../../shared/model/packets.ts';
import type { EventReporter } from './event-reporter.ts';
import { Pacer } from './pacer.ts';

/** A delay long enough for later messages to overtake the delayed ones, and for their sender to send them again. */
const delayMs = { least: 100, most: 1_000 };

/** Carries out, inside a node, the faults that its supervisor has asked for. */
export class NodeFaultInjector {
  readonly pacer = new Pacer();
  readonly #events: EventReporter;
  readonly #tell: (message: NodeMessage) => Promise<void>;
  #faults: NodeFaults;
  #cutListener: ((cut: boolean) => void) | undefined;

  constructor(faults: NodeFaults, events: EventReporter, tell: (message: NodeMessage) => Promise<void>) {
    this.#faults = faults;
    this.#events = events;
    this.#tell = tell;
  }

  set(faults: NodeFaults): void {
    const cutChanged = faults.cut !== this.#faults.cut;
    this.#faults = faults;
    this.pacer.set(faults);
    if (cutChanged) this.#cutListener?.(faults.cut);
  }

  /** Tells the listener whether the node is cut off from the broker: once now, and again whenever that changes. */
  onCut(listener: (cut: boolean) => void): void {
    this.#cutListener = listener;
    listener(this.#faults.cut);
  }

  crashAt(points: readonly CrashPoint[]): (() => Promise<never>) | undefined {
    const armed = points.find((point) => this.#faults.crashAt.includes(point));
    return armed && (() => this.#crash(armed));
  }

  async publish(packet: Packet, publish: () => Promise<void>): Promise<void> {
    if (this.#strikes('drop', packet)) return;
    if (this.#strikes('duplicate', packet)) await publish();
    if (this.#strikes('delay', packet))
      setTimeout(publish, delayMs.least + Math.random() * (delayMs.most - delayMs.least));
    else await publish();
  }

  #strikes(how: MisdeliveryType, packet: Packet): boolean {
    const fault = this.#faults.misdeliveries.find(({ peer, type }) => peer === packet.to && type === how);
    if (!fault || !carriesMessages(packet) || Math.random() >= fault.rate) return false;
    this.#events.misdelivered(how, packet);
    return true;
  }

  async #crash(point: CrashPoint): Promise<never> {
    await this.#tell({ type: 'crashing', point });
    process.kill(process.pid, 'SIGKILL');
    return new Promise(() => {});
  }
}
