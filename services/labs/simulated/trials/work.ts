import { limits } from '../../../../shared/model/limits.ts';
import type { Cents } from '../../../../shared/model/money.ts';
import type { AccountOpening, NetworkDefinition } from '../../../../shared/model/network.ts';
import { type Call, transfer } from '../../../../shared/sim/calls.ts';
import { Random } from '../../../../shared/sim/random.ts';
import { labNetwork } from '../../lab-network.ts';

/**
 * - `plain`: the handout's example. A1 pays A2 10.00.
 * - `varied`: the handout's network, with any of its customers and any round amount.
 * - `strange`: another network, with awkward names, keys and amounts.
 */
export type Style = 'plain' | 'varied' | 'strange';

export type Pair = readonly [from: AccountOpening, to: AccountOpening];

/** With these a transfer can stay within one bank, or involve only one of A and B. */
const familiarNetwork: NetworkDefinition = {
  ...labNetwork,
  accounts: [
    ...labNetwork.accounts,
    { id: 'erin', bank: 'A', balance: 100_00n, overdraft: true },
    { id: 'frank', bank: 'C', balance: 100_00n, overdraft: true },
    { id: 'grace', bank: 'B', balance: 100_00n, overdraft: true },
  ],
};

const bankIds = ['A', 'B', 'C', 'D', 'AB', 'North', 'north-2', 'Hub'];
const accountIds = 'A1 A2 A3 A4 a1 a2 A11 A12 7 007 70 carol Carol dave bob x.y@z 1e3 1000 B1'.split(' ');
const balances: readonly Cents[] = [0n, 1n, 19_99n, 50_00n, 100_00n, 777_77n, 2n ** 31n, 900_000_000_01n];

/**
 * Amounts that a floating-point number of dollars cannot hold exactly, amounts above 32 bits, and the smallest and
 * largest allowed.
 */
const awkwardAmounts: readonly Cents[] = [
  1n,
  29n,
  57n,
  1_13n,
  19_99n,
  2n ** 31n,
  2n ** 32n + 5n,
  limits.maxTransferCents,
];

/** The keys of a family are alike to code that trims, folds, cuts, parses or hashes them, or uses them as properties. */
export const keyFamilies: readonly (readonly string[])[] = [
  ['constructor', '__proto__', 'toString', 'valueOf', 'hasOwnProperty', 'length', 'size', 'undefined', 'null'],
  ['invoice-1', 'invoice-10', 'invoice-2', 'Invoice-1', 'invoice_1', 'invoice1', ' invoice-1', 'invoice-1 '],
  ['0', '1', '01', '1.0', '1e0', '-1', 'NaN', '9007199254740992', '9007199254740993'],
  ['Aa', 'BB', 'ab', 'ba', 'a:b', 'a|b', 'a,b', 'a b', '"a"', 'a\\', '.*'],
  ['a', 'b'].flatMap((mark) => [0, 127, 254].map((at) => 'k'.repeat(at) + mark + 'k'.repeat(254 - at))),
];

/** The network, keys and amounts of one run, all drawn from its seed. */
export class Work {
  readonly seed: number;
  readonly style: Style;
  readonly network: NetworkDefinition;
  readonly random: Random;
  readonly #awkwardKeys: string[];
  #keyCount = 0;

  constructor(seed: number, style: Style, withAtms: boolean) {
    this.seed = seed;
    this.style = style;
    this.random = new Random(seed);
    const network = style === 'strange' ? this.#strangeNetwork() : familiarNetwork;
    this.network = withAtms ? network : { ...network, atms: [] };
    this.#awkwardKeys = style === 'strange' ? this.#shuffled(keyFamilies).flatMap((keys) => this.#shuffled(keys)) : [];
  }

  /** In the plain style, always the first. */
  pick<Item>(items: readonly Item[]): Item {
    return this.random.pick(this.style === 'plain' ? items.slice(0, 1) : items);
  }

  /** One that this run has not used. */
  key(prefix = 't'): string {
    return this.#awkwardKeys.shift() ?? `${prefix}${++this.#keyCount}`;
  }

  /** From one cent to `most`. */
  amount(most: Cents = limits.maxTransferCents): Cents {
    const round = this.pick([
      10_00n,
      BigInt(this.random.between(1, 60)) * 1_00n,
      BigInt(this.random.between(1, 30)) * 10_00n,
    ]);
    const odd = BigInt(this.random.between(1, 10 ** this.random.between(2, 11)));
    const amount = this.style === 'strange' ? this.pick([round, odd, this.pick(awkwardAmounts)]) : round;
    return amount <= most ? amount : 1n + ((amount - 1n) % (most > 0n ? most : 1n));
  }

  isAtClearing({ bank }: AccountOpening): boolean {
    return bank === this.network.clearing;
  }

  /** Every payer and payee that `suit`. A transfer within the clearing bank runs no lab's code, and is left out. */
  pairs(suit: (...pair: Pair) => boolean): Pair[] {
    const { accounts } = this.network;
    return accounts
      .flatMap((from) => accounts.map((to): Pair => [from, to]))
      .filter(([from, to]) => from !== to && !(this.isAtClearing(from) && this.isAtClearing(to)) && suit(from, to));
  }

  /** The pairs that pay by the direct route, with neither at the clearing bank. */
  directPairs(suit: (...pair: Pair) => boolean = () => true): Pair[] {
    return this.pairs(
      (from, to) => from.overdraft && !this.isAtClearing(from) && !this.isAtClearing(to) && suit(from, to),
    );
  }

  transfer([from, to]: Pair = this.pick(this.directPairs()), amount = this.amount()): Call {
    return transfer(this.key(), from.id, to.id, amount);
  }

  /** Now and then one differs from the one before only in its key. */
  transfers(count: number, pairs: readonly Pair[] = this.directPairs()): Call[] {
    let [pair, amount] = [this.pick(pairs), this.amount()];
    return Array.from({ length: count }, () => {
      const call = this.transfer(pair, amount);
      if (this.random.chance(0.7)) [pair, amount] = [this.pick(pairs), this.amount()];
      return call;
    });
  }

  #shuffled<Item>(items: readonly Item[]): Item[] {
    const left = [...items];
    return items.flatMap(() => left.splice(this.random.between(0, left.length - 1), 1));
  }

  /** Three banks beside the clearing bank. Each of the four has two customers with an overdraft, and one without. */
  #strangeNetwork(): NetworkDefinition {
    const banks = this.#shuffled(bankIds).slice(0, 4);
    const [requested = '', confirmed = '', ...ids] = this.#shuffled(accountIds);
    const accounts = banks.flatMap((bank) =>
      [true, true, false].map((overdraft) => ({
        id: ids.pop() as string,
        bank,
        balance: this.pick(balances),
        overdraft,
      })),
    );
    const atms = this.#shuffled(['ATM1', 'Kiosk', 'ATM10']).slice(0, 2);
    return {
      banks,
      clearing: this.pick(banks),
      accounts,
      atms: atms.map((id) => ({
        id,
        offlineLimit: this.pick([0n, 50_00n, 333_33n, 1000_00n, 2n ** 33n + 1n]),
        timeoutMs: this.pick([500, 2_000]),
      })),
      holding: { requested, confirmed },
      overdraftPenalty: this.pick([0n, 1n, 7_77n, 40_00n, 2n ** 31n]),
    };
  }
}
