import type { CrashFailure } from '../../report/failure.ts';
import type { RunRecord } from '../run/run-plan.ts';
import { type FaultTrial, faultOf } from './trials.ts';

/** A run that has failed once. It is believed only when it has failed again. */
export interface Suspect {
  readonly trial: FaultTrial;
  readonly record: RunRecord;
  /** Its place among the trials, in the order in which they started. */
  readonly place: number;
  /** It is set while the run is being repeated, and can end that. */
  repeating?: AbortController;
}

export const mostHarm = 2;

/** 2 if work was done twice, 1 if it was lost without a sign, and 0 if it is visibly unfinished. */
export const harmOf = ({ record: { mismatch, unfinished } }: Suspect): number =>
  unfinished ? 0 : mismatch?.twice ? mostHarm : 1;

const byHarm = (a: Suspect, b: Suspect): number => harmOf(b) - harmOf(a) || a.place - b.place;

/**
 * The runs that have failed, and which of them are worth repeating and reporting. Showing that work is lost takes a long
 * wait, so the search goes on meanwhile, and a failure that does more harm takes the place of one that does less.
 */
export class Suspects {
  readonly #reportsEachFault: boolean;
  #open: Suspect[] = [];
  #confirmed: (Suspect & { readonly failure: CrashFailure })[] = [];

  /** Either one failure is reported, or one for each kind of fault. */
  constructor(reportsEachFault: boolean) {
    this.#reportsEachFault = reportsEachFault;
  }

  /** The most harmful come first. */
  get failures(): CrashFailure[] {
    return this.#confirmed.toSorted(byHarm).map(({ failure }) => failure);
  }

  get unconfirmedTrials(): FaultTrial[] {
    return this.#open.map(({ trial }) => trial);
  }

  add(suspect: Suspect): void {
    this.#open.push(suspect);
  }

  remove(suspect: Suspect): void {
    this.#open = this.#open.filter((one) => one !== suspect);
  }

  confirm(suspect: Suspect, failure: CrashFailure): void {
    const isOutdone = (one: Suspect): boolean =>
      this.#compete(one.trial, suspect.trial) && harmOf(one) <= harmOf(suspect);
    for (const other of this.#open.filter(isOutdone)) other.repeating?.abort();
    this.#confirmed = [...this.#confirmed.filter((one) => !isOutdone(one)), { ...suspect, failure }];
  }

  /** Whether a failure of this trial could still be reported. */
  leaveRoomFor(trial: FaultTrial): boolean {
    const likely = this.#open.filter((one) => this.#reportsEachFault || harmOf(one) === mostHarm);
    return ![...this.#confirmed, ...likely].some((one) => this.#compete(one.trial, trial));
  }

  /** A suspect waits for the trials that started before it, so that the same failure is reported each time. */
  nextToRepeat(firstPlaceUnderWay: number): Suspect | undefined {
    const ahead = [...this.#confirmed, ...this.#open.filter(({ repeating }) => repeating)];
    const isOutdone = (suspect: Suspect): boolean =>
      ahead.some((one) => this.#compete(one.trial, suspect.trial) && harmOf(one) >= harmOf(suspect));
    return this.#open.toSorted(byHarm).find((one) => !isOutdone(one) && one.place < firstPlaceUnderWay);
  }

  /** Whether only one of these two trials is worth reporting. */
  #compete(one: FaultTrial, other: FaultTrial): boolean {
    return !this.#reportsEachFault || faultOf(one) === faultOf(other);
  }
}
