import type { Threw } from '../consequences.ts';
import { ConstraintViolation } from '../memory-store.ts';
import type { Happening } from '../worker.ts';
import { checkAnswer } from './answers.ts';
import { checkConservation } from './conservation.ts';
import { checkHolding } from './holding.ts';
import type { Ledgers } from './ledgers.ts';
import { checkOrder } from './order.ts';
import { checkRefusals } from './refusals.ts';
import { checkHaltsKept, checkIdleAfterLoss, checkOrigin } from './restores.ts';
import { checkStatuses } from './status.ts';
import { checkTransfers } from './transfers.ts';
import { checkWithdrawals } from './withdrawals.ts';

/** Checks the guarantees that must hold at every instant. Only a commit, a reply or an error can break one. */
export function checkConsequence(ledgers: Ledgers, happening: Happening): void {
  if (happening.type === 'threw') reportError(ledgers, happening);
  if (ledgers.history === 'torn' && happening.type === 'committed') {
    checkHaltsKept(ledgers, happening);
    checkIdleAfterLoss(ledgers, happening);
  }
  if (ledgers.program.onlyAtRest || ledgers.history === 'torn') return;
  if (happening.type === 'answered') checkAnswer(ledgers, happening);
  if (happening.type !== 'committed') return;
  if (ledgers.history === 'restored') checkOrigin(ledgers, happening);
  checkTransfers(ledgers, happening);
  checkWithdrawals(ledgers, happening);
  checkHolding(ledgers, happening);
  checkOrder(ledgers, happening);
  checkStatuses(ledgers, happening);
  checkRefusals(ledgers, happening);
  checkConservation(ledgers, happening);
}

function reportError(ledgers: Ledgers, { node, task, error }: Threw): void {
  if (error instanceof ConstraintViolation) {
    const property = error.constraint === 'no-overdraft' ? 'funds' : 'no-errors';
    ledgers.violate(property, `The database of ${ledgers.name(node)} refused a transaction: ${error.message}.`);
    return;
  }
  // Do not use `instanceof Error`: it is false for errors from another JavaScript realm, such as a `vm` context.
  const { message = String(error), stack } = Object(error) as Partial<Error>;
  const doing = task.type === 'packet' ? `a packet from ${task.packet.from}` : `the task "${task.type}"`;
  ledgers.report({ property: 'no-errors', message: `${ledgers.name(node)} threw on ${doing}: ${message}`, stack });
}
