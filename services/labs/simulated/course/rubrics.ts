import type { LabId } from '../../labs.ts';
import type { Rubric } from '../trials/rubric.ts';
import { applyOnce } from './apply-once/checks.ts';
import { atm } from './atm/checks.ts';
import { holding } from './holding/checks.ts';
import { idempotency } from './idempotency/checks.ts';
import { ordering } from './ordering/checks.ts';
import { outbox } from './outbox/checks.ts';
import { relay } from './relay/checks.ts';
import { returns } from './returns/checks.ts';

export const rubrics: Record<LabId, Rubric> = {
  idempotency,
  outbox,
  'apply-once': applyOnce,
  ordering,
  relay,
  holding,
  returns,
  atm,
};
