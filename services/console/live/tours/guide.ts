import type { TourProgress } from '../../../../shared/api/live.ts';
import type { Network } from '../../../../shared/model/network.ts';
import { Refusal } from '../../../../shared/model/refusal.ts';
import { Lanes } from '../../../../shared/runtime/lanes.ts';
import type { Traffic } from '../../demo/traffic.ts';
import { readShippedScenario } from '../../shipped-scenarios.ts';
import { listTour, type TourId } from './catalog.ts';
import { type Stage, Tour } from './tour.ts';

/** Shows one tour at a time, and leaves the network whole and at full speed after it. */
export class Guide {
  readonly #network: Network;
  readonly #traffic: Traffic;
  readonly #stage: Stage;
  readonly #turns = new Lanes();
  #showing: { readonly tour: Tour; readonly over: Promise<unknown> } | undefined;
  #trafficRan = false;

  constructor(network: Network, traffic: Traffic, stage: Stage) {
    this.#network = network;
    this.#traffic = traffic;
    this.#stage = stage;
  }

  get progress(): TourProgress | null {
    return this.#showing?.tour.progress ?? null;
  }

  start(id: TourId): Promise<void> {
    return this.#turns.run('guide', async () => {
      const listing = listTour(id, this.#network);
      if (listing.obstacle) throw new Refusal(listing.obstacle);
      const scenario = await readShippedScenario(id);
      await this.#stop();
      this.#trafficRan ||= this.#traffic.running;
      this.#traffic.stop();
      const tour = new Tour(listing, this.#stage);
      // A supervisor that is out of reach cannot be tidied up after. It ends its slow motion by itself.
      this.#showing = { tour, over: tour.play(scenario).then(() => this.#tidyUp().catch(() => {})) };
      this.#stage.changed();
    });
  }

  order(action: 'pause' | 'resume' | 'next'): void {
    this.#showing?.tour.order(action);
  }

  /** Traffic comes back only now, so that the last sentence stays true for as long as it is on show. */
  close(): Promise<void> {
    return this.#turns.run('guide', async () => {
      await this.#stop();
      if (this.#trafficRan) this.#traffic.start();
      this.#trafficRan = false;
      this.#stage.changed();
    });
  }

  async #stop(): Promise<void> {
    const showing = this.#showing;
    this.#showing = undefined;
    showing?.tour.stop();
    await showing?.over;
  }

  async #tidyUp(): Promise<void> {
    await this.#stage.paceControl.setPace('normal');
    await this.#stage.liftFaults();
    this.#stage.changed();
  }
}
