import { reachablePoints } from '../api/faults.ts';
import type { Commands, Controls, JournalLine, Update } from '../api/live.ts';
import type { Pace } from '../control/pace.ts';
import { UsageError } from '../model/errors.ts';
import { nodesOf } from '../model/network.ts';
import type { Intervention, NetworkEvent } from '../report/events.ts';
import { Broadcast } from './broadcast.ts';
import type { LiveNetwork } from './live-network.ts';
import { PaceControl } from './pace-control.ts';
import { emptyRecap, recapAfter } from './recap.ts';
import { Traffic } from './traffic.ts';

/** Long enough for a page to reload without losing its slow motion. */
const emptyAfterMs = 3_000;

/** The parts of an update that a page needs only when they differ from the last, and a new page needs at once. */
const lasting = ['picture', 'totals', 'totalsBehindSeconds', 'controls', 'sampled'] as const;

type Mutable<Value> = { -readonly [Part in keyof Value]: Value[Part] };

/** All that the pages of one network show and share. While none is open, it only keeps the traffic going. */
export class Live {
  readonly traffic: Traffic;
  readonly #network: LiveNetwork;
  readonly #paceControl: PaceControl;
  readonly #pages = new Set<(update: Update) => void>();
  #told: Update = {};
  #recap = emptyRecap;
  #lastEventId = 0;
  #broadcast: Broadcast | undefined;
  #leaving: ReturnType<typeof setTimeout> | undefined;
  #watchedBefore = false;
  #closed = false;

  /** `pace` is the one at which the network already runs. */
  constructor(network: LiveNetwork, pace: Pace = 'normal') {
    this.#network = network;
    this.traffic = new Traffic(() => network.client(), network.definition, network.mostTransfersPerSecond);
    this.#paceControl = new PaceControl(network);
    this.#paceControl.pace = pace;
  }

  /** A page opens. It is told all that is known at once, and then each change. Returns the function for leaving. */
  join(page: (update: Update) => void): () => void {
    clearTimeout(this.#leaving);
    if (!this.#broadcast && !this.#closed) this.#begin();
    page({ ...this.#told, recap: this.#recap });
    this.#pages.add(page);
    return () => {
      if (this.#pages.delete(page) && this.#pages.size === 0 && !this.#closed) {
        this.#leaving = setTimeout(() => this.#end(), emptyAfterMs);
      }
    };
  }

  async command<Name extends keyof Commands>(name: Name, body: Commands[Name]): Promise<void> {
    await this.#commands[name](body);
    this.#changed();
  }

  /**
   * Injects or lifts a fault. It is announced to the pages first, because its consequences may be reported before this
   * returns.
   */
  async intervene<Result>(intervention: Intervention, carryOut: () => Promise<Result>): Promise<Result> {
    this.#record(intervention);
    try {
      return await carryOut();
    } catch (error) {
      this.#record({ type: 'intervention-failed', reason: (error as Error).message });
      throw error;
    } finally {
      this.#changed();
    }
  }

  /** For a change of the controls that did not come as a command. */
  tellControls(): void {
    this.#changed();
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#leaving);
    this.traffic.stop();
    this.#end();
  }

  readonly #commands: { readonly [Name in keyof Commands]: (body: Commands[Name]) => unknown } = {
    pace: ({ pace }) => {
      if (!this.#broadcast) throw new UsageError('Deliveries are held back only while a page is open.');
      return this.#paceControl.setPace(pace);
    },
    step: ({ queue }) => this.#paceControl.step(queue),
    traffic: ({ running, perSecond }) => {
      if (perSecond !== undefined) this.traffic.setRate(perSecond);
      if (running === true) this.traffic.start();
      if (running === false) this.traffic.stop();
    },
    disarm: ({ node, point }) =>
      this.intervene({ type: 'disarm', node, point }, () => this.#network.steer(node, { type: 'disarm', point })),
  };

  #begin(): void {
    if (this.#watchedBefore) this.#record({ type: 'unwatched' });
    this.#watchedBefore = true;
    this.#broadcast = new Broadcast(this.#network, this.#paceControl, {
      controls: () => this.#controls(),
      record: (event) => this.#record(event),
      tell: (update) => this.#tell(update),
    });
  }

  /**
   * Called when the last page has closed. It returns to full speed, because nobody is left to let held messages
   * through.
   */
  #end(): void {
    if (!this.#broadcast) return;
    this.#broadcast.stop();
    this.#broadcast = undefined;
    this.#told = {};
    if (this.#paceControl.pace !== 'normal') void this.#paceControl.setPace('normal');
  }

  #record(event: NetworkEvent): void {
    const entry: JournalLine = { ...event, id: ++this.#lastEventId, atMs: Date.now() };
    this.#network.hear?.(event);
    this.#paceControl.hear(event);
    if (this.#broadcast) this.#broadcast.add(entry);
    else if (event.type === 'unwatched') this.#tell({ events: [entry] });
  }

  /** Tells the pages at once that a control has changed. */
  #changed(): void {
    if (!this.#broadcast) return;
    this.#broadcast.stir();
    this.#tell({ controls: this.#controls() });
  }

  #controls(): Controls {
    const { definition, honoursKeys } = this.#network;
    const { running, rate, mostPerSecond } = this.traffic;
    return {
      pace: this.#paceControl.pace,
      held: this.#paceControl.held,
      traffic: { running, perSecond: rate, mostPerSecond },
      crashPoints: Object.fromEntries(nodesOf(definition).map((node) => [node, reachablePoints(definition, node)])),
      honoursKeys,
    };
  }

  #tell(update: Update): void {
    const news: Mutable<Update> = { ...update };
    for (const part of lasting) {
      const known = news[part] === undefined || JSON.stringify(news[part]) === JSON.stringify(this.#told[part]);
      if (known) delete news[part];
      else this.#told = { ...this.#told, [part]: news[part] };
    }
    if (Object.keys(news).length === 0) return;
    this.#recap = recapAfter(this.#recap, news);
    for (const page of this.#pages) page(news);
  }
}
