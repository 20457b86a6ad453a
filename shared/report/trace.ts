import type { Violation } from '../model/guarantees.ts';
import type { AccountId, NodeId } from '../model/network.ts';
import type { AtmMode } from '../model/records.ts';
import type { NodeEvent } from './events.ts';

// A trace is the step-by-step record of one simulated run, as plain JSON. Amounts are strings with two decimals.

export const traceFormat = 'queuebank-trace-1';

export interface Trace {
  readonly format: typeof traceFormat;
  /** What went wrong, or null if every guarantee held. */
  readonly violation: Violation | null;
  /** Where the money ended up, with one sentence for each wrong account, such as "A1 is 10.00 short". */
  readonly damage: readonly string[];
  readonly nodes: readonly { readonly id: NodeId; readonly role: 'clearing' | 'bank' | 'atm' }[];
  readonly start: Snapshot;
  readonly steps: readonly TraceStep[];
  /**
   * Every action of the simulator, including the minor ones that `steps` leaves out. It is used only to replay the run.
   */
  readonly script: unknown;
  /** The lab whose grader found this run, and the path from the trace's folder to the file that was graded. */
  readonly lab?: { readonly id: string; readonly solution?: string };
  /** In a lab, the rule that was broken, in the words of its handout. */
  readonly expected?: string | undefined;
}

export interface TraceStep {
  /** A `call` starts one of a student's functions, and a `note` is something that it did which changed no data. */
  readonly kind: 'request' | 'reply' | 'commit' | 'send' | 'deliver' | 'timer' | 'fault' | 'repair' | 'call' | 'note';
  /** The node at which the step happened. Null for a step that concerns the whole broker. */
  readonly node: NodeId | null;
  /** The other end of a packet: the receiver for `send`, the sender for `deliver` and for a fault of the broker. */
  readonly peer?: NodeId;
  /** The step in a few words, to label an arrow or a box in a diagram. */
  readonly label: string;
  /** The step as one full sentence. */
  readonly text: string;
  /** True on the step that caused the failure, even if it was noticed later. A run that got stuck may mark none. */
  readonly violates?: true | undefined;
  /** In a lab, the line of the student's file that took this step. */
  readonly line?: number | undefined;
  /** What the student's code logged between this step and the next. */
  readonly logged?: readonly string[] | undefined;
  /** What the page points out at this step. */
  readonly events?: readonly NodeEvent[] | undefined;
  /** The whole network after this step. */
  readonly state: Snapshot;
}

export interface Snapshot {
  readonly nodes: readonly {
    readonly id: NodeId;
    readonly up: boolean;
    readonly cut: boolean;
    readonly mode?: AtmMode | undefined;
  }[];
  readonly accounts: readonly {
    readonly id: AccountId;
    readonly bank: NodeId;
    readonly balance: string;
    readonly overdraft: boolean;
    readonly closed: boolean;
    readonly internal: boolean;
  }[];
  readonly queues: readonly {
    readonly name: string;
    readonly from: NodeId;
    readonly to: NodeId;
    readonly head: number;
    readonly nq: number;
    readonly skipped: number;
    readonly halted: string | false;
  }[];
  /** The batches of messages that are in the broker, by the numbers of their first and last messages. */
  readonly packets: readonly {
    readonly queue: string;
    readonly from: NodeId;
    readonly to: NodeId;
    readonly first: number;
    readonly last: number;
  }[];
  /** While money is conserved, `balances` + `unprocessed` = `opening`. */
  readonly totals: { readonly balances: string; readonly unprocessed: string; readonly opening: string };
}
