export type {
  AccountBody,
  AccountListQuery,
  AccountListView,
  AccountView,
  StatementQuery,
  StatementView,
} from '../api/accounts.ts';
export type { AuditProgress, AuditView } from '../api/audit.ts';
export type { FaultView } from '../api/faults.ts';
export type { Problem } from '../api/problem.ts';
export type { HealthView, NodeState, QueueState, StateView } from '../api/state.ts';
export type { TimelineStep, TimelineView, WithdrawalTimelineView } from '../api/timeline.ts';
export type {
  BatchItem,
  BatchView,
  TransferBody,
  TransferListQuery,
  TransferListView,
  TransferView,
} from '../api/transfers.ts';
export type { WithdrawalBody, WithdrawalView } from '../api/withdrawals.ts';
export type { Fault } from '../model/faults.ts';
export { Client, newKey, type Replayable } from './client.ts';
export { ApiError, ConnectionError } from './errors.ts';
export type { ClientOptions } from './transport.ts';
