import type { LabId } from '../labs.ts';
import { atm } from './atm.ts';
import { holding } from './holding.ts';
import { applyOnce, ordering } from './receiving.ts';
import { relay } from './relay.ts';
import { returns } from './returns.ts';
import type { Rubric } from './rubric.ts';
import { idempotency, outbox } from './submitting.ts';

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
