import type { LabId } from '../labs.ts';
import { atm } from './atm.ts';
import type { Criterion } from './criterion.ts';
import { holding } from './holding.ts';
import { applyOnce, ordering } from './receiving.ts';
import { relay } from './relay.ts';
import { returns } from './returns.ts';
import { idempotency, outbox } from './submitting.ts';

/** The points of each lab add up to 100. */
export const rubrics: Record<LabId, readonly Criterion[]> = {
  idempotency,
  outbox,
  'apply-once': applyOnce,
  ordering,
  relay,
  holding,
  returns,
  atm,
};
