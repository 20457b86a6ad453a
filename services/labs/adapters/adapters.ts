import type { Handlers } from '../../../shared/protocol/protocol.ts';
import type { LabId } from '../labs.ts';
import { atmAdapter } from './atm.ts';
import { holdingAdapter } from './holding.ts';
import { receiveAdapter } from './receive.ts';
import { relayAdapter } from './relay.ts';
import { returnsAdapter } from './returns.ts';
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
