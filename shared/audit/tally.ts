import { type Cents, formatCents } from '../model/money.ts';
import type { AccountId, NodeId } from '../model/network.ts';
import { type AuditViolation, type Findings, magnitude, maxViolationsOfAKind } from './findings.ts';

/** A duty is a ledger entry that a node must post, a message that it must send, or one that it must forward. */
export interface Duty {
  readonly form: 'entry' | 'message' | 'relay';
  readonly node: NodeId;
  readonly kind: string;
  readonly reference: string;
  readonly account: AccountId;
  readonly payee: AccountId;
  readonly amount: Cents;
}

/** Adds 1 when a duty becomes due and subtracts 1 when it is done. In a correct ledger every count ends at zero. */
export interface Tally {
  add(duty: Duty, count: number): void;
}

/** Remembers every duty whose count is not zero, so that the report can name the transfer behind each. */
export class ExactTally implements Tally {
  readonly #open = new Map<string, { duty: Duty; count: number }>();
  readonly #buckets: ReadonlySet<number> | undefined;

  /** If `buckets` is given, only duties that hash to one of those buckets are counted. See `HashedTally`. */
  constructor(buckets?: ReadonlySet<number>) {
    this.#buckets = buckets;
  }

  add(duty: Duty, count: number): void {
    if (this.#buckets && !this.#buckets.has(bucketOf(mix(0, duty.reference)))) return;
    const key = `${duty.form} ${duty.node} ${duty.kind} ${duty.account} ${duty.payee} ${duty.amount} ${duty.reference}`;
    const sum = (this.#open.get(key)?.count ?? 0) + count;
    if (sum === 0) this.#open.delete(key);
    else this.#open.set(key, { duty, count: sum });
  }

  check(findings: Findings): void {
    for (const { duty, count } of this.#open.values()) findings.add(violationOf(duty, count));
  }
}

/**
 * Checks the duties in constant memory. It adds the hash of each duty to a bucket when the duty arises, and subtracts
 * it when the duty is done. A bucket that does not end at zero holds a mistake. The chance of a mistake going unnoticed
 * is one in 2^32.
 */
export class HashedTally implements Tally {
  readonly #sums = new Int32Array(2 ** bucketBits);
  #lastReference = '';
  #ofLastReference = mix(0, '');

  add({ form, node, kind, reference, account, payee, amount }: Duty, count: number): void {
    // The same reference usually comes twice in a row, and is the slowest field to hash, so its hash is kept.
    if (reference !== this.#lastReference)
      [this.#lastReference, this.#ofLastReference] = [reference, mix(0, reference)];
    const ofReference = this.#ofLastReference;
    let hash = mix(mix(mix(mix(ofReference ^ form.length, node), kind), account), payee);
    const cents = Number(amount); // Exact: no transfer comes near 2^53 cents.
    hash = scramble(scramble(hash ^ cents) ^ (cents / 2 ** 32));
    const bucket = bucketOf(ofReference);
    this.#sums[bucket] = (this.#sums[bucket] ?? 0) + count * hash;
  }

  /** The buckets whose sum is not zero, up to as many as a report can list. */
  faultyBuckets(): Set<number> {
    const faulty = new Set<number>();
    this.#sums.forEach((sum, bucket) => {
      if (sum !== 0 && faulty.size <= maxViolationsOfAKind) faulty.add(bucket);
    });
    return faulty;
  }
}

const bucketBits = 16;

function bucketOf(hash: number): number {
  return hash >>> (32 - bucketBits);
}

/** The FNV-1a hash. Scrambling after each field keeps "ab", "c" from hashing the same as "a", "bc". */
function mix(seed: number, text: string): number {
  let hash = seed;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return scramble(hash + 1);
}

function scramble(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

function violationOf(
  { form, node, kind, reference, account, payee, amount: signed }: Duty,
  count: number,
): AuditViolation {
  const amount = magnitude(signed);
  const what =
    form === 'entry'
      ? `${kind} entry of ${formatCents(signed)} on ${account}`
      : `${kind} message for ${formatCents(amount)} from ${account}${payee && ` to ${payee}`}`;
  const times = Math.abs(count) > 1 ? ` (${Math.abs(count)} times)` : '';
  const fault = count > 0 ? `lacks the ${what}${times}` : `has an extra ${what}${times}`;
  return form === 'relay'
    ? {
        kind: 'withdrawal',
        node,
        account,
        withdrawal: reference,
        amount,
        message: `Withdrawal ${reference}: ${node} ${fault}.`,
      }
    : {
        kind: 'transfer',
        node,
        account,
        transfer: reference,
        amount,
        message: `Transfer ${reference}: ${node} ${fault}.`,
      };
}
