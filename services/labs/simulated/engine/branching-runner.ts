import type { Node } from '../../../../shared/model/node.ts';
import { type Ask, encode, type GuestOrder, type GuestReport, type Question } from './orders.ts';
import type { Print, Runner } from './runner.ts';
import type { StudentEngine } from './student-engine.ts';

/** As many as there are processes that run the student's code in one world. */
const instanceCount = 8;

type Branch = Fork | Turn;

/**
 * A point at which the student's code read from the database, with one branch for each answer that it has been given.
 */
interface Fork {
  readonly question: Question;
  readonly branches: Map<string, Branch>;
}

/** One turn of the student's code. The turns that lead to it are the whole history of one process. */
interface Turn {
  readonly id: number;
  readonly previous: Turn | null;
  readonly order: string;
  readonly answers: readonly string[];
  readonly report: GuestReport;
  /** What followed this turn, by the order that came next. */
  readonly branches: Map<string, Branch>;
}

/**
 * Runs the student's code for all simulated processes in one sandbox, and caches the results. The code has no clock and
 * no random numbers, so the same inputs always lead to the same outputs. The histories of inputs form a tree, and the
 * sandbox runs only when a history is new.
 */
export class BranchingRunner implements Runner {
  print: Print | undefined;
  readonly #sandbox: StudentEngine;
  readonly #turns: Turn[] = [];
  /** Instances of the module, by the turn that each has reached. The one longest unused comes first. */
  readonly #instances = new Map<Turn, number>();

  constructor(sandbox: StudentEngine) {
    this.#sandbox = sandbox;
    this.#instances.set(this.#newTurn(null, '', [], sandbox.boot()), 0);
  }

  /** A process's history is one number in its node's memory, which a crash loses. */
  take(node: Node, order: GuestOrder, ask: Ask): GuestReport {
    const previous = this.#turns[Number(node.notes?.turn ?? 0)] as Turn;
    const text = encode(order);
    const answers: string[] = [];
    let { branches } = previous;
    let branch = branches.get(text);
    while (branch && 'question' in branch) {
      const answer = ask(branch.question);
      answers.push(answer);
      branches = branch.branches;
      branch = branches.get(answer);
    }
    const { id, report } = branch ?? this.#grow(previous, text, answers, branches, ask);
    // After an error the run has failed anyway. The process continues with a fresh module, so that an endless loop is
    // not run again.
    node.notes = { ...node.notes, turn: report.type === 'error' ? 0 : id };
    if (this.print) for (const line of report.printed) this.print(node, line);
    return report;
  }

  /**
   * Runs a turn that is not in the tree yet. The database has already given `answers`, and is not asked those questions
   * again.
   */
  #grow(previous: Turn, order: string, answers: string[], end: Map<string, Branch>, ask: Ask): Turn {
    const instance = this.#instanceAt(previous);
    let branches = end;
    let asked = 0;
    const report = this.#sandbox.run(order, (question) => {
      if (asked === answers.length) {
        const answer = ask(question);
        const fork = { question, branches: new Map<string, Branch>() };
        branches.set(answers.at(-1) ?? order, fork);
        branches = fork.branches;
        answers.push(answer);
      }
      return answers[asked++] as string;
    });
    const turn = this.#newTurn(previous, order, answers, report);
    branches.set(answers.at(-1) ?? order, turn);
    this.#instances.set(turn, instance);
    return turn;
  }

  /**
   * Gives an instance of the module that has reached this turn, by replaying the missing turns on an existing instance
   * or on a new one.
   */
  #instanceAt(turn: Turn): number {
    const path: Turn[] = [];
    let from = turn;
    for (; !this.#instances.has(from) && from.previous; from = from.previous) path.push(from);
    const isOnTheWay = this.#instances.has(from);
    if (!isOnTheWay && this.#instances.size === instanceCount) from = this.#instances.keys().next().value as Turn;
    const instance = this.#instances.get(from) ?? this.#instances.size;
    this.#instances.delete(from);
    this.#sandbox.use(instance);
    if (!isOnTheWay) this.#sandbox.reboot();
    for (const { order, answers } of path.reverse()) this.#sandbox.repeat(order, answers);
    return instance;
  }

  #newTurn(previous: Turn | null, order: string, answers: string[], report: GuestReport): Turn {
    const turn = { id: this.#turns.length, previous, order, answers, report, branches: new Map() };
    this.#turns.push(turn);
    return turn;
  }
}
