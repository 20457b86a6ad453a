import type { Fault } from '../model/faults.ts';
import type { Cents } from '../model/money.ts';
import type { AccountId, AccountOpening, NodeId } from '../model/network.ts';
import type { AtmMode, Route, TransferStatus } from '../model/records.ts';
import type { TransferRequest, WithdrawalRequest } from '../model/requests.ts';

export interface TransferAnswer {
  readonly status: TransferStatus;
  readonly route: Route;
  readonly reason?: string | null | undefined;
  readonly replayed: boolean;
}

export interface WithdrawalAnswer {
  readonly status: 'dispensed' | 'declined';
  readonly mode: AtmMode;
  readonly reason?: string | null | undefined;
}

/**
 * Where a scenario runs: real processes or the simulator. A request is repeated under its key until it is
 * answered, as a careful client would. A method throws an error with a sentence for the user if its request
 * is rejected or if it gives up waiting.
 */
export interface ScenarioWorld {
  transfer(request: TransferRequest): Promise<TransferAnswer>;
  withdraw(atm: NodeId, request: WithdrawalRequest): Promise<WithdrawalAnswer>;
  open(account: AccountOpening): Promise<void>;
  close(account: AccountId): Promise<void>;
  inject(fault: Fault): Promise<void>;
  /** Resolves once every message is processed, all held money is paid out, and killed nodes are back. */
  settle(): Promise<void>;
  wait(seconds: number): Promise<void>;

  // Each of these gives undefined for a name that the network does not know.
  balance(account: AccountId): Promise<Cents | undefined>;
  queue(name: string): Promise<{ readonly nq: number; readonly skipped: number } | undefined>;
  status(transfer: string): Promise<TransferStatus | undefined>;
  restarts(node: NodeId): Promise<number | undefined>;

  /** Audits the ledgers, and gives one sentence for each violation. */
  audit(): Promise<readonly string[]>;
}
