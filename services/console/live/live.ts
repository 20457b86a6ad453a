import { reachablePoints } from '../../../shared/api/faults.ts';
import type { Controls } from '../../../shared/api/live.ts';
import type { Client } from '../../../shared/client/client.ts';
import type { Fault } from '../../../shared/model/faults.ts';
import { nodesOf } from '../../../shared/model/network.ts';
import type { Logger } from '../../../shared/runtime/logger.ts';
import type { ConsoleContext } from '../context.ts';
import { trafficRates } from '../demo/traffic.ts';
import { liftFaults } from '../lift-faults.ts';
import { Audience } from './audience.ts';
import { Broadcast } from './broadcast.ts';
import { PaceControl } from './pace-control.ts';
import { listTour, tourIds } from './tours/catalog.ts';
import { Guide } from './tours/guide.ts';

/** The page's side of the console. While no page is open, none of it does anything. */
export class Live {
  readonly audience = new Audience((dispersed) => void this.#perform(dispersed));
  readonly paceControl: PaceControl;
  readonly guide: Guide;
  readonly #context: ConsoleContext;
  readonly #log: Logger;
  #broadcast: Broadcast | undefined;

  /** `connect` gives a client of this console, which tours use as anyone else would. */
  constructor(context: ConsoleContext, connect: (signal: AbortSignal) => Client, log: Logger) {
    this.#context = context;
    this.#log = log;
    this.paceControl = new PaceControl(context);
    this.guide = new Guide(context.control.definition, context.traffic, {
      paceControl: this.paceControl,
      connect,
      audit: async () => (await context.auditor.live()).violations.map(({ message }) => message),
      liftFaults: () => liftFaults(context),
      changed: () => this.changed(),
    });
    context.closed.addEventListener('abort', () => this.audience.disperse());
  }

  /** Tells the pages at once that a control has changed, or that a fault is in force. */
  changed(fault?: Fault): void {
    this.#broadcast?.stir(fault && { type: 'fault', fault });
    this.audience.tell({ controls: this.#controls() });
  }

  #controls(): Controls {
    const { control, traffic } = this.#context;
    const network = control.definition;
    return {
      pace: this.paceControl.pace,
      traffic: { running: traffic.running, perSecond: traffic.rate, mostPerSecond: trafficRates.most },
      crashPoints: Object.fromEntries(nodesOf(network).map((node) => [node, reachablePoints(network, node)])),
      tours: tourIds.map((id) => listTour(id, network)),
      tour: this.guide.progress,
    };
  }

  async #perform(dispersed: AbortSignal): Promise<void> {
    dispersed.addEventListener('abort', () => {
      this.#broadcast = undefined;
      this.#clearStage().catch((error) => this.#log.warn({ err: error }, 'slow motion could not be ended'));
    });
    this.#broadcast = new Broadcast(this.#context, this.audience, () => this.#controls(), this.#log);
    await this.#broadcast.run(dispersed);
  }

  /** With nobody left to press "next", nothing may stay held. */
  async #clearStage(): Promise<void> {
    await this.guide.close();
    if (this.#context.closed.aborted) this.#context.traffic.stop();
    if (this.paceControl.pace !== 'normal') await this.paceControl.setPace('normal');
  }
}
