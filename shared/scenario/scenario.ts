import type { Fault } from '../model/faults.ts';
import type { Cents } from '../model/money.ts';
import type { AccountId, AccountOpening, NetworkDefinition, NodeId } from '../model/network.ts';
import type { TransferStatus } from '../model/records.ts';
import type { TransferRequest, WithdrawalRequest } from '../model/requests.ts';

export type Status = TransferStatus | 'dispensed' | 'declined';

/** What a scenario's step expects to find. Anything that is left out is not checked. */
export interface Expectation {
  /** May be negative, and may name an internal account such as `A3` or `A:income`. */
  readonly balances?: Readonly<Record<AccountId, Cents>> | undefined;
  /** How many messages each queue's receiver has processed, by queue name. */
  readonly nq?: Readonly<Record<string, number>> | undefined;
  /** The least number of duplicates skipped, by queue name. It is a minimum, since the broker may repeat any job. */
  readonly minSkipped?: Readonly<Record<string, number>> | undefined;
  /** By the id of a transfer, or of a withdrawal that the scenario made. */
  readonly status?: Readonly<Record<string, Status>> | undefined;
  /** How often each node has been started again. It shows that a `crash-at` did fire. */
  readonly restarts?: Readonly<Record<NodeId, number>> | undefined;
}

export type Action =
  | { readonly type: 'transfer'; readonly request: TransferRequest }
  | { readonly type: 'withdraw'; readonly atm: NodeId; readonly request: WithdrawalRequest }
  | { readonly type: 'open'; readonly account: AccountOpening }
  | { readonly type: 'close'; readonly account: AccountId }
  | { readonly type: 'fault'; readonly fault: Fault }
  | { readonly type: 'settle' }
  | { readonly type: 'wait'; readonly seconds: number }
  /** `expect` checks once. `until` checks repeatedly, until the expectation holds or time runs out. */
  | { readonly type: 'expect' | 'until'; readonly expectation: Expectation };

export type ScenarioStep = Action & {
  /** A sentence that tells a reader what the step shows. */
  readonly say?: string | undefined;
  /** The line at which the step starts in the scenario file. */
  readonly line?: number | undefined;
};

export interface Scenario {
  readonly name: string;
  readonly description?: string | undefined;
  readonly network: NetworkDefinition;
  readonly steps: readonly ScenarioStep[];
}
