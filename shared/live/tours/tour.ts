import type { TourListing, TourProgress } from '../../api/live.ts';
import { newKey } from '../../client/client.ts';
import { clientWorld } from '../../client/client-world.ts';
import { isSettled, whyUnsettled } from '../../client/settlement.ts';
import { steadyNowMs } from '../../client/steady-now.ts';
import { describeRemedy } from '../../model/faults.ts';
import { runScenario, type StepResult } from '../../scenario/run-scenario.ts';
import type { Scenario, ScenarioStep } from '../../scenario/scenario.ts';
import type { LiveClient, LiveNetwork } from '../live-network.ts';
import type { PaceControl } from '../pace-control.ts';
import { sleep } from '../sleep.ts';
import { castAccounts } from './cast.ts';
import { restage } from './restage.ts';

const readingMs = { least: 2_000, perCharacter: 55 };
/**
 * The pause between showing a sentence and carrying out its step, so that the reader has time to look at the picture.
 */
const leadMs = 1_200;
const afterglowMs = 1_500;
const lookEveryMs = 100;
const settleWithinMs = 60_000;
/** A container that is down does not come back by itself, but the tour may have no need of it. */
const settleDespiteOutageMs = 10_000;

export interface Stage {
  readonly network: LiveNetwork;
  readonly paceControl: PaceControl;
  changed(): void;
}

/** One showing of a scenario on the live network. Deliveries move only during the step whose sentence tells of them. */
export class Tour {
  progress: TourProgress;
  readonly #stage: Stage;
  readonly #stop = new AbortController();
  readonly #client: LiveClient;
  #saidAtMs = 0;
  #hurried = false;

  constructor({ id, name }: TourListing, stage: Stage) {
    this.#stage = stage;
    this.#client = stage.network.client(this.#stop.signal);
    const sentence = 'Getting ready: traffic stops, faults end and the queues drain.';
    this.progress = {
      id,
      name,
      state: 'playing',
      step: 0,
      steps: 0,
      sentence,
      result: null,
      accounts: [],
      freshAccounts: false,
    };
  }

  /** Never fails: what goes wrong becomes the last sentence. */
  async play(scenario: Scenario): Promise<void> {
    try {
      await this.#play(scenario);
      this.#show({ state: 'finished' });
    } catch (error) {
      this.#show({
        state: 'failed',
        sentence: 'The network did not do what this tour expects.',
        result: (error as Error).message,
      });
    }
  }

  /** A pause takes effect between steps. */
  order(action: 'pause' | 'resume' | 'next'): void {
    if (this.progress.state === 'finished' || this.progress.state === 'failed') return;
    if (action === 'next') this.#hurried = true;
    else this.#show({ state: action === 'pause' ? 'paused' : 'playing' });
  }

  stop(): void {
    this.#stop.abort();
  }

  async #play(scenario: Scenario): Promise<void> {
    const { paceControl, network } = this.#stage;
    const audit = async (): Promise<readonly string[]> => (await network.totals())?.totals.findings ?? [];
    const world = { ...clientWorld(this.#client, () => this.#settle()), audit };
    await paceControl.setPace('normal');
    await network.liftFaults();
    await world.settle();
    const cast = await castAccounts(scenario, this.#client);
    await world.settle();
    const steps = await restage(scenario.steps, cast, `tour-${newKey().slice(0, 6)}`, world);
    const freshAccounts = [...cast].some(([part, player]) => part !== player);
    this.#show({ steps: steps.length, accounts: [...cast.values()], freshAccounts });

    const { violations } = await runScenario({ name: scenario.name, steps }, world, {
      beforeStep: (step, number) => this.#begin(step, number),
      afterStep: (result) => this.#end(result, result.number === steps.length),
    });
    if (violations[0]) throw new Error(violations[0]);
  }

  async #begin(step: ScenarioStep, number: number): Promise<void> {
    this.#stop.signal.throwIfAborted();
    // A check's sentence states a fact, so it is shown only once the check has passed.
    if (step.type === 'expect') return;
    this.#say(number, step.say);
    await this.#wait(leadMs, false);
    await this.#stage.paceControl.setPace(step.type === 'transfer' || step.type === 'fault' ? 'step' : 'slow');
  }

  async #end({ number, say, ok, answer, comparisons = [], error }: StepResult, last: boolean): Promise<void> {
    this.#stop.signal.throwIfAborted();
    const wrong = comparisons.find((comparison) => !comparison.ok);
    if (!ok) throw new Error(error ?? `The ${wrong?.subject} is ${wrong?.found}, and should be ${wrong?.wanted}.`);
    await this.#stage.paceControl.setPace('step');
    if (this.progress.step !== number) this.#say(number, say);

    const facts = comparisons
      .filter(({ subject }) => /^(balance|NQ)/.test(subject))
      .map(({ subject, found }) => `${subject} is ${found}`);
    const checked = facts.length > 0 ? `Checked: ${facts.join(', ')}.` : null;
    this.#show({ result: answer ? `Answer: ${answer.replaceAll('-', ' ')}.` : checked });
    if (last) return;
    const readAtMs = this.#saidAtMs + readingMs.least + readingMs.perCharacter * this.progress.sentence.length;
    await this.#wait(Math.max(readAtMs - steadyNowMs(), afterglowMs), true);
    this.#hurried = false;
  }

  #say(step: number, sentence = this.progress.sentence): void {
    this.#saidAtMs = steadyNowMs();
    this.#show({ step, sentence, result: null });
  }

  async #wait(forMs: number, pausable: boolean): Promise<void> {
    const untilMs = steadyNowMs() + forMs;
    while (!this.#hurried && (steadyNowMs() < untilMs || (pausable && this.progress.state === 'paused'))) {
      await sleep(lookEveryMs, this.#stop.signal);
    }
  }

  async #settle(): Promise<void> {
    const startedAtMs = performance.now();
    for (let state = await this.#client.state(); !isSettled(state); state = await this.#client.state()) {
      const remedies = state.remedies?.map(describeRemedy) ?? [];
      const waitLimitMs = remedies.length > 0 ? settleDespiteOutageMs : settleWithinMs;
      const hopeless = performance.now() - startedAtMs > waitLimitMs || state.queues.some(({ halted }) => halted);
      if (hopeless) throw new Error([...whyUnsettled(state), ...remedies].join(' '));
      await sleep(lookEveryMs, this.#stop.signal);
    }
  }

  #show(change: Partial<TourProgress>): void {
    this.progress = { ...this.progress, ...change };
    this.#stage.changed();
  }
}
