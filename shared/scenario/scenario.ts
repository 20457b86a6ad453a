import type { Fault } from '../model/faults.ts';
import type { Cents } from '../model/money.ts';
import type { AccountId, AccountOpening, NetworkDefinition, NodeId } from '../model/network.ts';
import type { TransferStatus } from '../model/records.ts';
import type { TransferRequest, WithdrawalRequest } from '../model/requests.ts';

export type Status = TransferStatus | 'dispensed' | 'declined';

/** Only what is named is compared. */
export interface Expectation {
  /** May be negative, and may name an internal account such as `A3` or `A:income`. */
  readonly balances?: Readonly<Record<AccountId, Cents>> | undefined;
  /** By queue name. */
  readonly nq?: Readonly<Record<string, number>> | undefined;
  /** By queue name. A lower bound, since the broker is free to repeat a job unasked. */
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
  /** `expect` looks once. `until` keeps looking, for a state on the way to settlement. */
  | { readonly type: 'expect' | 'until'; readonly expectation: Expectation };

export type ScenarioStep = Action & {
  /** A sentence that tells a reader what the step shows. */
  readonly say?: string | undefined;
  /** Where the step starts in its file. */
  readonly line?: number | undefined;
};

export interface Scenario {
  readonly name: string;
  readonly description?: string | undefined;
  readonly network: NetworkDefinition;
  readonly steps: readonly ScenarioStep[];
}
