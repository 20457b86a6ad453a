import { setTimeout as sleep } from 'node:timers/promises';
import type { Controls, NetworkHappening, Totals } from '../../../shared/api/live.ts';
import type { StateView } from '../../../shared/api/state.ts';
import type { Logger } from '../../../shared/runtime/logger.ts';
import type { NetworkEvent } from '../../../shared/runtime/network-control.ts';
import type { ConsoleContext } from '../context.ts';
import { DatabaseUnreachable } from '../databases.ts';
import type { Audience } from './audience.ts';
import { happeningOf, sampleOf } from './happenings.ts';
import { Meter } from './meter.ts';
import { PictureReader } from './picture-reader.ts';

/** The least time between two pictures. */
const restMs = { calm: 60, busy: 1_000 };
const beatMs = 1_000;
/** The audit's round may have begun just before a change, so it is asked again soon after. */
const auditTrailsMs = 150;

/** More commits and ranges than an eye can follow. */
const busyEventsPerSecond = 120;
const busyTransfersPerSecond = 50;

const maxFindings = 5;

/** Reads the network and tells the open pages. It runs only while there are some. */
export class Broadcast {
  readonly #context: ConsoleContext;
  readonly #audience: Audience;
  readonly #controls: () => Controls;
  readonly #log: Logger;
  readonly #pictures: PictureReader;
  readonly #meter: Meter;
  #state: StateView | undefined;
  #totals: Totals | undefined;
  #happenings: NetworkHappening[] = [];
  #eventsSinceBeat = 0;
  #beatAtMs = 0;
  #busy = false;
  #changed = false;

  constructor(context: ConsoleContext, audience: Audience, controls: () => Controls, log: Logger) {
    this.#context = context;
    this.#audience = audience;
    this.#controls = controls;
    this.#log = log;
    this.#pictures = new PictureReader(context.control.definition, context.databases);
    this.#meter = new Meter(context);
  }

  async run(dispersed: AbortSignal): Promise<void> {
    const stopWatching = this.#context.control.watch((event) => this.#hear(event));
    const report = (error: unknown): void => {
      if (!dispersed.aborted) this.#log.warn({ err: error }, 'the page could not be updated');
    };
    let changedAtMs = 0;
    while (!dispersed.aborted) {
      const beat = Date.now() - this.#beatAtMs >= beatMs;
      if (this.#changed) changedAtMs = Date.now();
      if (beat || this.#changed) await this.#tellPicture(beat).catch(report);
      // Neither may hold up the next picture: each can wait long on a database that is down.
      if (beat || Date.now() - changedAtMs < auditTrailsMs) this.#tellTotals().catch(report);
      if (beat) this.#meter.sampleSettlement().catch(report);
      await sleep(this.#busy ? restMs.busy : restMs.calm, undefined, { ref: false });
    }
    stopWatching();
  }

  /** Something has been done to the processes, so their state must be read again. */
  stir(happening?: NetworkHappening): void {
    this.#state = undefined;
    this.#changed = true;
    if (happening) this.#happenings.push(happening);
  }

  #hear(event: NetworkEvent): void {
    this.#changed = true;
    this.#eventsSinceBeat += event.type === 'sampled' ? event.dropped : 1;
    const happening = happeningOf(event, this.#context.control.definition);
    if (!happening) return;
    if ('node' in happening) this.stir(happening);
    else if (this.#busy) this.#happenings.push(happening);
    // A range is drawn as it leaves, and does not wait for the next picture.
    else this.#audience.tell({ happenings: [happening] });
    if (this.#eventsSinceBeat > busyEventsPerSecond) this.#busy = true;
  }

  async #tellPicture(beat: boolean): Promise<void> {
    this.#changed = false;
    const happenings = sampleOf(this.#happenings.splice(0));
    const eventsSinceBeat = this.#eventsSinceBeat;
    if (beat) [this.#beatAtMs, this.#eventsSinceBeat, this.#state] = [Date.now(), 0, undefined];

    const state = this.#state ?? (await this.#context.state.read());
    if (!this.#changed) this.#state = state;
    const { picture, transferCount } = await this.#pictures.read(
      state,
      this.#controls().tour?.accounts ?? [],
      this.#busy,
    );
    const measurement = beat ? this.#meter.measure(picture, transferCount) : undefined;
    if (measurement) {
      this.#busy = eventsSinceBeat > busyEventsPerSecond || measurement.transfersPerSecond > busyTransfersPerSecond;
    }
    this.#audience.tell({
      picture,
      controls: this.#controls(),
      sampled: this.#busy,
      ...(happenings.length > 0 && { happenings }),
      ...(measurement && { measurement }),
    });
  }

  async #tellTotals(): Promise<void> {
    try {
      const { ok, violations, balances, unprocessed, openingTotal, unchecked } = await this.#context.auditor.live();
      const findings = violations.slice(0, maxFindings).map(({ message }) => message);
      if (violations.length > maxFindings) findings.push('There is more. "queuebank audit" lists it.');
      const verdict = ok ? 'passes' : 'fails';
      this.#totals = { balances, inMessages: unprocessed, opening: openingTotal, verdict, findings, unchecked };
    } catch (error) {
      if (!(error instanceof DatabaseUnreachable)) throw error;
      // A failure stays on show until an audit has passed.
      if (!this.#totals || this.#totals.verdict === 'fails') return;
      this.#totals = {
        ...this.#totals,
        verdict: 'unknown',
        findings: [`${error.message} These are the last figures.`],
      };
    }
    this.#audience.tell({ totals: this.#totals });
  }
}
