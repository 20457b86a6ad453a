import type { z } from 'zod';
import type { Books } from '../../../../shared/model/books.ts';
import { DatabaseFailure, type Handler, type Purpose } from '../../../../shared/model/effects.ts';
import type { Node } from '../../../../shared/model/node.ts';
import type { ReadSet } from '../../../../shared/model/store.ts';
import type { Remark } from '../../../../shared/sim/world.ts';
import { labLimits } from '../../lab-limits.ts';
import { type Ask, type BooksOutline, encode, type GuestOrder, type GuestReport } from '../engine/orders.ts';
import type { Runner } from '../engine/runner.ts';
import { noBooks, problemIn } from '../engine/student-engine.ts';
import { lineIn, oneLine, StudentError } from '../engine/student-error.ts';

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
  /** Set while a run is told as a trace. */
  onRemark: ((remark: Remark) => void) | undefined;
  readonly #runner: Runner;
  readonly #onError: ((error: StudentError, name: string) => void) | undefined;
  #lastStack = '';

  /** `onError` hears of each error and of the function that made it. The node's interpreter also gets the error. */
  constructor(runner: Runner, onError?: (error: StudentError, name: string) => void) {
    this.#runner = runner;
    this.#onError = onError;
  }

  /** Adds a step to the trace. `text` follows the name of the node. */
  tell(node: Node, label: string, text: string, type: 'call' | 'note' = 'note'): void {
    this.onRemark?.({ type, node: node.id, label, text });
  }

  /** Ends a call of the function `name`. With no `line`, the fault is put at the place where the code last stopped. */
  fail(node: Node, name: string, problem: string, line = this.#lastLine): never {
    const error = new StudentError(problem, line);
    this.tell(node, `${name} fails`, `runs your ${name}, which fails.`);
    this.onRemark?.({ type: 'line', line });
    this.#onError?.(error, name);
    throw error;
  }

  #take(node: Node, name: string, order: GuestOrder, ask: Ask = noBooks): Exclude<GuestReport, { type: 'error' }> {
    const report = this.#runner.take(node, order, ask);
    if ('stack' in report) this.#lastStack = report.stack;
    return report.type === 'error' ? this.fail(node, name, problemIn(report)) : report;
  }

  get #lastLine(): number | undefined {
    return lineIn(this.#lastStack);
  }

  /** Calls a plain function inside a transaction that the adapter has opened. */
  rule(node: Node, name: string, args: readonly unknown[], offered: OfferedBooks): unknown {
    const report = this.#take(node, name, { type: 'rule', name, args, books: outline(offered) }, asking(offered));
    this.onRemark?.({ type: 'rule', name, line: this.#lastLine });
    return report.type === 'done' ? report.value : undefined;
  }

  /**
   * Runs a generator, and turns each effect that it yields into real ones. A crash is never reported to it, but a
   * failure of the database is. If the generator catches that and returns, or ends with a rollback, the result is a
   * failure for its caller. `onReturn` may tell how things stand as it returns.
   */
  *handle(
    node: Node,
    name: string,
    args: readonly unknown[],
    effects: Effects,
    onReturn?: () => void,
  ): Handler<unknown> {
    const decide: Decide = (offered) => {
      const report = this.#take(node, name, { type: 'decide', books: outline(offered) }, asking(offered));
      if (report.type === 'aborted' && report.thrown)
        this.tell(node, 'rolls back', `rolls back, because your function threw ${oneLine(report.thrown)}.`);
      return report.type === 'done';
    };
    let order: GuestOrder = { type: 'start', name, args };
    let failure: unknown;
    for (let count = 0; ; count++) {
      const report = this.#take(node, name, order);
      if (report.type === 'aborted') {
        if (failure) throw failure;
        return new DatabaseFailure();
      }
      if (report.type === 'done') {
        if (onReturn) onReturn();
        else if (count === 0) this.tell(node, `${name} does nothing`, `runs your ${name}, which returns at once.`);
        this.onRemark?.({ type: 'line', line: this.#lastLine });
        return failure;
      }
      if (count === labLimits.effectsPerHandler)
        this.fail(node, name, `${name} yields ${count} effects and never returns. Is this line in an endless loop?`);
      const effect = Object.hasOwn(effects, report.name) ? effects[report.name] : undefined;
      if (!effect) this.fail(node, name, `${report.name} is not part of this lab`);
      try {
        order = { type: 'resume', value: yield* effect(report.args, decide) };
      } catch (error) {
        if (error instanceof Mistake) {
          const { message, stack } = report.forgotten ?? { message: error.message, stack: report.stack };
          this.fail(node, name, message, lineIn(stack));
        }
        if (!(error instanceof DatabaseFailure)) throw error;
        failure = error.cause ?? error;
        order = { type: 'fail' };
      }
      this.onRemark?.({ type: 'line', name: report.name, line: lineIn(report.stack) });
    }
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
