import type { Controls, JournalLine, Update } from '../api/live.ts';
import { steadyNowMs } from '../client/steady-now.ts';
import { CausalOrder } from '../report/causal-order.ts';
import type { NetworkEvent } from '../report/events.ts';
import type { LiveNetwork } from './live-network.ts';
import { Meter } from './meter.ts';
import type { PaceControl } from './pace-control.ts';
import { sleep } from './sleep.ts';

/** The shortest time between two updates of the page's picture, with and without heavy load. */
const restMs = { calm: 60, busy: 1_000 };
const beatMs = 1_000;
/**
 * How long after a change the network is read once more, because the audit and the senders learn of a change slightly
 * later.
 */
const aftermathMs = 150;
const noticedLagMs = 1_500;

/** More commits and ranges than an eye can follow. */
const busyEventsPerSecond = 200;
const busyTransfersPerSecond = 50;

interface Station {
  controls(): Controls;
  /** Gives an event its place in the one stream. It comes back through `add`. */
  record(event: NetworkEvent): void;
  tell(update: Update): void;
}

/** Reads the network and tells the open pages, from when the first opens until the last has gone. */
export class Broadcast {
  readonly #network: LiveNetwork;
  readonly #paceControl: PaceControl;
  readonly #station: Station;
  readonly #meter: Meter;
  readonly #order: CausalOrder;
  readonly #stopWatching: () => void;
  #events: JournalLine[] = [];
  #eventsSinceBeat = 0;
  #beatAtMs = 0;
  #changedAtMs = 0;
  #totalsAsOfMs: number | undefined;
  #busy = false;
  #changed = false;
  #stopped = false;

  constructor(network: LiveNetwork, paceControl: PaceControl, station: Station) {
    this.#network = network;
    this.#paceControl = paceControl;
    this.#station = station;
    this.#meter = new Meter(network.client());
    this.#order = new CausalOrder(station.record);
    this.#stopWatching = network.watch((event) => this.#order.add(event, steadyNowMs()));
    void this.#run();
  }

  stop(): void {
    this.#stopped = true;
    this.#stopWatching();
  }

  stir(): void {
    this.#changed = true;
    this.#changedAtMs = steadyNowMs();
  }

  add(event: JournalLine): void {
    this.stir();
    this.#meter.hear(event);
    this.#eventsSinceBeat += event.type === 'sampled' ? event.dropped : 1;
    if (this.#eventsSinceBeat > busyEventsPerSecond) this.#busy = true;
    // An event is sent together with the next picture, which shows its result.
    this.#events.push(event);
  }

  async #run(): Promise<void> {
    const report = (error: unknown): void => void (this.#stopped || this.#network.warn(error));
    while (!this.#stopped) {
      this.#order.release(steadyNowMs());
      const beat = steadyNowMs() - this.#beatAtMs >= beatMs;
      const due = beat || this.#changed || steadyNowMs() - this.#changedAtMs < aftermathMs;
      if (due) await this.#tellPicture(beat).catch(report);
      // Neither may hold up the next picture: each can wait long on a database that is down.
      if (due) this.#tellTotals().catch(report);
      if (beat) this.#meter.sampleSettlement().catch(report);
      await sleep(this.#busy ? restMs.busy : restMs.calm);
    }
  }

  async #tellPicture(beat: boolean): Promise<void> {
    this.#changed = false;
    // Those that come while the picture is read may not be in it, and wait for the next.
    const pictured = this.#events.length;
    const eventsSinceBeat = this.#eventsSinceBeat;
    if (beat) [this.#beatAtMs, this.#eventsSinceBeat] = [steadyNowMs(), 0];

    const { pace } = this.#station.controls();
    const reading = await this.#network.read({ busy: this.#busy, stepping: pace === 'step' });
    this.#paceControl.see(reading);
    const events = this.#events.splice(0, pictured);
    const measurement = beat ? this.#meter.measure(reading) : undefined;
    if (measurement)
      this.#busy = eventsSinceBeat > busyEventsPerSecond || this.#meter.lastSecond > busyTransfersPerSecond;
    this.#tell({
      picture: reading.picture,
      controls: this.#station.controls(),
      sampled: this.#busy,
      totalsBehindSeconds: this.#totalsBehindSeconds(),
      ...(events.length > 0 && { events: this.#busy ? sampleOf(events) : events }),
      ...(measurement && { measurement }),
    });
  }

  async #tellTotals(): Promise<void> {
    const dated = await this.#network.totals();
    if (!dated || dated.asOfMs < (this.#totalsAsOfMs ?? 0)) return;
    this.#totalsAsOfMs = dated.asOfMs;
    this.#tell({ totals: dated.totals, totalsBehindSeconds: this.#totalsBehindSeconds() });
  }

  #totalsBehindSeconds(): number {
    const lagMs = this.#changedAtMs - (this.#totalsAsOfMs ?? this.#changedAtMs);
    return lagMs < noticedLagMs ? 0 : Math.round(lagMs / 1_000);
  }

  #tell(update: Update): void {
    if (!this.#stopped) this.#station.tell(update);
  }
}

/**
 * Chooses the events to show under load: every crash and restart, and of the other events the latest of each kind at
 * each place.
 */
function sampleOf(events: readonly JournalLine[]): JournalLine[] {
  const placeOf = (event: JournalLine): string | number => {
    if ('range' in event) return `${event.type} ${event.range.queue}`;
    return event.type === 'committed' ? `${event.node} ${event.applied[0]?.queue} ${event.skipped.length}` : event.id;
  };
  const latest = new Set(new Map(events.map((event) => [placeOf(event), event])).values());
  return events.filter((event) => latest.has(event));
}
