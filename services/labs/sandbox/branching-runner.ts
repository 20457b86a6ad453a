import type { NodeId } from '../../../shared/model/network.ts';
import type { Node } from '../../../shared/model/node.ts';
import { type Ask, encode, type Order, type Question } from './orders.ts';
import type { Print, Runner, Turn } from './runner.ts';
import type { Sandbox } from './sandbox.ts';

type Branch = Fork | Leaf;

/** The code asked the books something, and goes on according to the answer. */
interface Fork {
  readonly question: Question;
  readonly branches: Map<string, Branch>;
}

interface Leaf extends Turn {
  readonly previous: Leaf | null;
  readonly order: string;
  readonly answers: readonly string[];
  /** The first turn that left the module's variables as this one does. */
  readonly moduleState: number;
  /** By the next order. */
  readonly branches: Map<string, Branch>;
}

/**
 * Lets one sandbox stand in for every process of every simulated world. The student's code has no clock
 * and no dice, so the same orders and answers always get the same report. These are kept in a tree, and the
 * sandbox runs only where the tree ends, after being led there again from a fresh module.
 */
export class BranchingRunner implements Runner {
  print: Print | undefined;
  readonly #sandbox: Sandbox;
  readonly #leaves: Leaf[] = [];
  readonly #moduleStates = new Map<string, number>();
  /** The sandbox keeps an instance of the module for each node, so that nodes can take turns cheaply. */
  readonly #instanceAt = new Map<NodeId, Leaf>();

  constructor(sandbox: Sandbox) {
    this.#sandbox = sandbox;
    this.#newLeaf(null, '', [], sandbox.boot());
  }

  /** A process's module variables are one number in its node's memory, which a crash loses. */
  take(node: Node, after: number | undefined, order: Order, ask: Ask): Turn {
    const moduleState = node.notes?.moduleState ?? 0;
    const previous = this.#leaves[after ?? moduleState] as Leaf;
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
    if (!branch) this.#leadTo(node.id, previous, after === undefined);
    const leaf = branch ?? this.#grow(previous, text, answers, branches, ask);
    if (!branch) this.#instanceAt.set(node.id, leaf);
    if (leaf.report.type !== 'error' && leaf.moduleState !== moduleState) {
      node.notes = { ...node.notes, moduleState: leaf.moduleState };
    }
    if (this.print) for (const line of leaf.report.printed) this.print(node, line);
    return leaf;
  }

  /** The books have given `answers` already, and must not be asked those questions twice. */
  #grow(previous: Leaf, order: string, answers: string[], end: Map<string, Branch>, ask: Ask): Leaf {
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
    const leaf = this.#newLeaf(previous, order, answers, report);
    branches.set(answers.at(-1) ?? order, leaf);
    return leaf;
  }

  #leadTo(node: NodeId, leaf: Leaf, startsCall: boolean): void {
    this.#sandbox.use(node);
    const at = this.#instanceAt.get(node);
    // Between calls, equal variables are as good as the same history. A fresh module is always really fresh.
    if (startsCall && leaf.previous && at?.moduleState === leaf.id && at.report.type !== 'error') return;
    const path: Leaf[] = [];
    let step = leaf;
    for (; step !== at && step.previous; step = step.previous) path.push(step);
    if (step !== at) this.#sandbox.reboot();
    for (const { order, answers } of path.reverse()) this.#sandbox.repeat(order, answers);
  }

  #newLeaf(previous: Leaf | null, order: string, answers: string[], report: Turn['report']): Leaf {
    const id = this.#leaves.length;
    const moduleState = this.#moduleStates.get(report.variables) ?? id;
    this.#moduleStates.set(report.variables, moduleState);
    const leaf = { id, report: { ...report, variables: '' }, previous, order, answers, moduleState };
    this.#leaves.push({ ...leaf, branches: new Map() });
    return this.#leaves[id] as Leaf;
  }
}
