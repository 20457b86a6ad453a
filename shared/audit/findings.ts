import { type Cents, formatCents } from '../model/money.ts';
import type { AccountId, NodeId } from '../model/network.ts';

/**
 * The kinds of violation, with causes before their effects. A restored database, for example, also fails most later
 * checks.
 */
const violationKinds = [
  'diverged',
  'transfer',
  'withdrawal',
  'penalty',
  'offline-limit',
  'balance',
  'overdraft',
  'gap',
  'conservation',
] as const;

export type ViolationKind = (typeof violationKinds)[number];

export interface AuditViolation {
  readonly kind: ViolationKind;
  /** A sentence for the user that includes the values of all the fields below. */
  readonly message: string;
  readonly node?: NodeId;
  readonly queue?: string;
  readonly account?: AccountId;
  readonly transfer?: string;
  /** As `ATM/key`. */
  readonly withdrawal?: string;
  readonly amount?: Cents;
}

export const maxViolationsOfAKind = 25;

/** Keeps only the first violations of each kind, so that a badly damaged ledger cannot fill memory. */
export class Findings {
  readonly #byKind = new Map<ViolationKind, AuditViolation[]>();
  /** True if some violations were dropped because their kind had reached the limit. */
  truncated = false;

  add(violation: AuditViolation): void {
    const kept = this.#byKind.get(violation.kind) ?? [];
    this.#byKind.set(violation.kind, kept);
    if (kept.length < maxViolationsOfAKind) kept.push(violation);
    else this.truncated = true;
  }

  list(): AuditViolation[] {
    return violationKinds.flatMap((kind) => this.#byKind.get(kind) ?? []);
  }
}

export function magnitude(amount: Cents): Cents {
  return amount < 0n ? -amount : amount;
}

/** Says how far one amount is from another, as in "5.00 more than". */
export function moreOrLess(found: Cents, wanted: Cents): string {
  return `${formatCents(magnitude(found - wanted))} ${found > wanted ? 'more' : 'less'} than`;
}
