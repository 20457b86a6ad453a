import type { Handlers } from '../../../../shared/protocol/protocol.ts';
import type { LabId } from '../../labs.ts';
import { atmAdapter } from '../course/atm/adapter.ts';
import { holdingAdapter } from '../course/holding/adapter.ts';
import { relayAdapter } from '../course/relay/adapter.ts';
import { returnsAdapter } from '../course/returns/adapter.ts';
import { receiveAdapter } from './receive.ts';
import type { StudentCode } from './student.ts';
import { submitAdapter } from './submit.ts';

/** The handlers that each lab replaces. The grader and `up --lab` run the same ones. */
export const adapters: Record<LabId, (student: StudentCode) => Partial<Handlers>> = {
  idempotency: (student) => submitAdapter(student, { canPublish: false }),
  outbox: (student) => submitAdapter(student, { canPublish: true }),
  'apply-once': (student) => receiveAdapter(student, { showsGaps: false }),
  ordering: (student) => receiveAdapter(student, { showsGaps: true }),
  relay: relayAdapter,
  holding: holdingAdapter,
  returns: returnsAdapter,
  atm: atmAdapter,
};
