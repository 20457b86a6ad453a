import type { z } from 'zod';
import type { Handler } from '../../../shared/model/effects.ts';
import type { Node } from '../../../shared/model/node.ts';
import { labLimits } from '../lab-limits.ts';
import { type Ask, type BooksOutline, encode, type Report } from '../sandbox/orders.ts';
import type { Runner } from '../sandbox/runner.ts';
import { noBooks, problemIn } from '../sandbox/sandbox.ts';
import { lineIn, StudentError } from '../sandbox/student-error.ts';

/** A call that a lab does not allow. It changes nothing, and the student's code sees an exception. */
export class Mistake extends Error {}

type Method<Result = unknown> = (args: unknown[]) => Result;

/** The part of a transaction's books that a lab lets the student use. Nothing else is in reach. */
export interface Desk {
  readonly values?: Readonly<Record<string, unknown>>;
  readonly methods: Readonly<Record<string, Method>>;
}

/** Runs the function that the student gave to `transact` or `read`. The number tells the explorer where it led. */
export type Decide = (desk: Desk) => number;

/** What each effect that a lab offers stands for. */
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
export class Student {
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

  #checked(report: Report): Exclude<Report, { type: 'error' }> {
    return report.type === 'error' ? this.fail(problemIn(report), lineIn(report.stack)) : report;
  }

  /** Calls a plain function inside a transaction that the adapter has opened. */
  rule(node: Node, name: string, args: readonly unknown[], desk: Desk): unknown {
    const turn = this.#runner.take(node, undefined, { type: 'rule', name, args, books: outline(desk) }, asking(desk));
    const report = this.#checked(turn.report);
    return report.type === 'done' ? report.value : undefined;
  }

  /** Runs a generator, and turns each effect that it yields into real ones. A crash is never reported to it. */
  *handle(node: Node, name: string, args: readonly unknown[], effects: Effects): Handler {
    let turn = this.#runner.take(node, undefined, { type: 'start', name, args }, noBooks);
    const decide: Decide = (desk) => {
      turn = this.#runner.take(node, turn.id, { type: 'decide', books: outline(desk) }, asking(desk));
      this.#checked(turn.report);
      return turn.id;
    };
    for (let count = 0; count < labLimits.effectsPerHandler; count++) {
      const report = this.#checked(turn.report);
      if (report.type === 'done') return;
      const effect = Object.hasOwn(effects, report.name) ? effects[report.name] : undefined;
      if (!effect) this.fail(`${report.name} is not part of this lab`, lineIn(report.stack));
      let value: unknown;
      try {
        value = yield* effect(report.args, decide);
      } catch (error) {
        if (error instanceof Mistake) this.fail(error.message, lineIn(report.stack));
        throw error;
      }
      turn = this.#runner.take(node, turn.id, { type: 'resume', value }, noBooks);
    }
    this.fail(`${name} yields effect after effect and never returns. Is it an endless loop?`);
  }
}

function outline({ values = {}, methods }: Desk): BooksOutline {
  return { values, methods: Object.keys(methods) };
}

function asking({ methods }: Desk): Ask {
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
