import type { TourProgress } from '../../api/live.ts';
import type { Pace } from '../../control/pace.ts';
import { UsageError } from '../../model/errors.ts';
import { SerialQueues } from '../../runtime/serial-queues.ts';
import type { Traffic } from '../traffic.ts';
import { listTour, type TourId } from './catalog.ts';
import { type Stage, Tour } from './tour.ts';

/** Shows one tour at a time, and leaves the network whole after it, at the pace and with the traffic that it had. */
export class Guide {
  readonly #traffic: Traffic;
  readonly #stage: Stage;
  readonly #turns = new SerialQueues();
  #showing: { readonly tour: Tour; readonly over: Promise<unknown> } | undefined;
  #before: { readonly pace: Pace; readonly trafficRan: boolean } | undefined;

  constructor(traffic: Traffic, stage: Stage) {
    this.#traffic = traffic;
    this.#stage = stage;
  }

  get progress(): TourProgress | null {
    return this.#showing?.tour.progress ?? null;
  }

  start(id: TourId): Promise<void> {
    return this.#turns.run('guide', async () => {
      const listing = listTour(id, this.#stage.network.definition);
      if (listing.obstacle) throw new UsageError(listing.obstacle);
      const scenario = await this.#stage.network.scenario(id);
      await this.#stop();
      this.#before ??= { pace: this.#stage.paceControl.pace, trafficRan: this.#traffic.running };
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
      const before = this.#before;
      this.#before = undefined;
      if (before?.trafficRan) this.#traffic.start();
      if (before) await this.#stage.paceControl.setPace(before.pace);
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
    await this.#stage.network.liftFaults();
    this.#stage.changed();
  }
}
