import type { z } from 'zod';
import type { Books } from '../../../../shared/model/books.ts';
import { DatabaseFailure, type Handler, type Purpose } from '../../../../shared/model/effects.ts';
import type { Node } from '../../../../shared/model/node.ts';
import type { ReadSet } from '../../../../shared/model/store.ts';
import { labLimits } from '../../lab-limits.ts';
import { type Ask, type BooksOutline, encode, type GuestOrder, type GuestReport } from '../engine/orders.ts';
import type { Runner } from '../engine/runner.ts';
import { noBooks, problemIn } from '../engine/student-engine.ts';
import { lineIn, StudentError } from '../engine/student-error.ts';

/** A call that a lab does not allow. It changes nothing, and the student's code sees an exception. */
export class Mistake extends Error {}

type Method<Result = unknown> = (args: unknown[]) => Result;

/** The part of a transaction's books that a lab lets the student use. Nothing else is in reach. */
export interface OfferedBooks {
  readonly values?: Readonly<Record<string, unknown>>;
  readonly methods: Readonly<Record<string, Method>>;
}

/** Runs the function that the student gave to `transact` or `read`. False if it threw: then nothing may be written. */
export type Decide = (offered: OfferedBooks) => boolean;

/** A transaction of the student's own, whose failure the student's code may catch. */
export function* studentTransact(purpose: Purpose, readSet: ReadSet, decide: (books: Books) => void): Handler {
  yield { type: 'transact', purpose, readSet, decide, catchable: true };
}

export function* studentRead(readSet: ReadSet = {}): Handler<Books> {
  return (yield { type: 'read', readSet, catchable: true }) as Books;
}

/** The implementation of each effect that a lab offers, by its name. */
export type Effects = Readonly<Record<string, (args: unknown[], decide: Decide) => Handler<unknown>>>;

/** Checks the arguments of a call from the sandbox. `usage` is shown if they are wrong. */
export function taking<Args extends readonly unknown[], Result>(
  usage: string,
  schema: z.ZodType<Args>,
  work: (...args: Args) => Result,
): Method<Result> {
  return (args) => {
    const parsed = schema.safeParse(args);
    if (!parsed.success) throw new Mistake(`Wrong arguments. Call it as ${usage}`);
    return work(...parsed.data);
  };
}

/** The functions that the student's file exports, as an adapter calls them. */
export class StudentCode {
  readonly #runner: Runner;
  readonly #onError: ((error: StudentError) => void) | undefined;

  /** `onError` hears of each error, which the node's interpreter also gets. */
  constructor(runner: Runner, onError?: (error: StudentError) => void) {
    this.#runner = runner;
    this.#onError = onError;
  }

  fail(problem: string, line?: string): never {
    const error = new StudentError(problem, line);
    this.#onError?.(error);
    throw error;
  }

  #take(node: Node, order: GuestOrder, ask: Ask = noBooks): Exclude<GuestReport, { type: 'error' }> {
    const report = this.#runner.take(node, order, ask);
    return report.type === 'error' ? this.fail(problemIn(report), lineIn(report.stack)) : report;
  }

  /** Calls a plain function inside a transaction that the adapter has opened. */
  rule(node: Node, name: string, args: readonly unknown[], offered: OfferedBooks): unknown {
    const report = this.#take(node, { type: 'rule', name, args, books: outline(offered) }, asking(offered));
    return report.type === 'done' ? report.value : undefined;
  }

  /**
   * Runs a generator, and turns each effect that it yields into real ones. A crash is never reported to it, but a
   * failure of the database is. If the generator catches that and returns, the result is that failure.
   */
  *handle(node: Node, name: string, args: readonly unknown[], effects: Effects): Handler<unknown> {
    const decide: Decide = (offered) =>
      this.#take(node, { type: 'decide', books: outline(offered) }, asking(offered)).type === 'done';
    let order: GuestOrder = { type: 'start', name, args };
    let failure: unknown;
    for (let count = 0; count < labLimits.effectsPerHandler; count++) {
      const report = this.#take(node, order);
      if (report.type === 'done') return failure;
      if (report.type === 'aborted') throw failure;
      const effect = Object.hasOwn(effects, report.name) ? effects[report.name] : undefined;
      if (!effect) this.fail(`${report.name} is not part of this lab`, lineIn(report.stack));
      try {
        order = { type: 'resume', value: yield* effect(report.args, decide) };
      } catch (error) {
        if (error instanceof Mistake) this.fail(error.message, lineIn(report.stack));
        if (!(error instanceof DatabaseFailure)) throw error;
        failure = error.cause ?? error;
        order = { type: 'fail' };
      }
    }
    this.fail(`${name} yields ${labLimits.effectsPerHandler} effects and never returns. Is it an endless loop?`);
  }
}

function outline({ values = {}, methods }: OfferedBooks): BooksOutline {
  return { values, methods: Object.keys(methods) };
}

function asking({ methods }: OfferedBooks): Ask {
  return ({ method, args }) => {
    try {
      if (!Object.hasOwn(methods, method)) throw new Mistake(`books.${method} is not available here`);
      return encode({ value: methods[method]?.(args) });
    } catch (error) {
      if (error instanceof Mistake) return encode({ mistake: error.message });
      throw error;
    }
  };
}
