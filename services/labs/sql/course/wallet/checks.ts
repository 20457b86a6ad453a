import type { RunEnd } from '../../../../crash-test/definition/definition.ts';
import {
  type Balances,
  beyond32Bits,
  Draws,
  given,
  inTurnFrom,
  labTest,
  mustMatch,
  numbersBy,
  onlyTheNext,
  wrongAnswer,
  wrongBalances,
} from '../../generated-work.ts';
import type { LabCheck, LabTest } from '../../program-lab.ts';

export const checks: readonly LabCheck[] = [
  { name: 'Entries are made or refused when nothing fails', points: 10, faults: { plain: [] } },
  { name: 'A repeat gets the first answer, and moves nothing', points: 15, faults: { repeats: [] } },
  { name: 'A key cannot be used for another request', points: 10, faults: { reuse: [] } },
  { name: 'A kill at any moment does no harm', points: 20, faults: { one: ['kill'] }, combined: { refusal: ['kill'] } },
  {
    name: 'Nor does a broken connection, or a lost answer',
    points: 15,
    faults: { one: ['cut', 'lost-answer'] },
    combined: { misuse: ['cut'] },
  },
  {
    name: 'The same request twice at once counts once',
    points: 15,
    faults: { twice: ['duplicate', 'rival'], one: ['rival'], deposit: ['rival'] },
  },
  {
    name: 'Different requests at once take turns',
    points: 15,
    faults: { race: ['rival'], topUp: ['rival'] },
    combined: { oneKey: ['rival'], refusedKey: ['rival'] },
  },
];

interface WalletEntry {
  readonly key: string;
  readonly wallet: string;
  readonly cents: number;
}

export function tests(seeds: readonly number[]): Record<string, LabTest> {
  const draw = new Draws(seeds);
  const [first, second] = [draw.name('w'), draw.name('w')];
  const funds = draw.between(9_000, 12_000);
  const opening = { [first]: funds, [second]: draw.between(20_000, 30_000) };
  const entry = (cents: number, wallet = first): WalletEntry => ({ key: draw.key(), wallet, cents });
  const small = (): number => draw.between(500, 2_000);
  const test = (entries: readonly WalletEntry[], races = false): LabTest =>
    labTest(
      'wallet',
      {
        worker: { wallet: './start' },
        setup: given({ wallets: opening }),
        requests: inTurnFrom(
          races ? entries.length : 0,
          entries.map(({ key, ...body }) => ({ path: '/entries', headers: { 'Idempotency-Key': key }, body })),
        ),
        expect: (end) => judge(end, opening, entries, races),
      },
      { isOverOnceAnswered: true, ...(races && { where: onlyTheNext }) },
    );

  const [payment, deposit, tooMuch] = [entry(-small()), entry(funds + small()), entry(-funds - small())];
  // The funds cover one of these, and not two.
  const [most, mostAgain] = [entry(-funds + small()), entry(-funds + small())];
  const quoted = { ...entry(-small(), second), key: `It's "${draw.key()}" \\ ${'x'.repeat(70)}a` };
  const rest = funds + 2 * payment.cents;
  const emptying = entry(-rest - deposit.cents);
  return {
    plain: test([
      payment,
      entry(payment.cents),
      entry(-rest - 1),
      entry(-rest),
      entry(beyond32Bits + small(), second),
      entry(small()),
    ]),
    repeats: test([
      tooMuch,
      payment,
      payment,
      deposit,
      tooMuch,
      entry(payment.cents),
      payment,
      deposit,
      quoted,
      { ...quoted, key: quoted.key.toLowerCase() },
      { ...quoted, key: quoted.key.replace(/a$/, 'b') },
      quoted,
      emptying,
      emptying,
    ]),
    reuse: test([
      tooMuch,
      payment,
      { ...payment, cents: payment.cents - 1 },
      { ...payment, wallet: second },
      { ...payment, cents: -payment.cents },
      { ...payment, cents: tooMuch.cents },
      { ...tooMuch, cents: -small() },
      payment,
    ]),
    one: test([payment]),
    deposit: test([deposit]),
    twice: test([most]),
    refusal: test([tooMuch, deposit, tooMuch]),
    race: test([entry(draw.between(100, 400)), most, mostAgain], true),
    oneKey: test([payment, { ...entry(-small(), second), key: payment.key }], true),
    refusedKey: test([tooMuch, { ...tooMuch, cents: -small() }], true),
    misuse: { ...test([payment, { ...payment, cents: payment.cents - 1 }]), where: ({ item }) => item === 1 },
    topUp: test([tooMuch, deposit], true),
  };
}

async function judge(end: RunEnd, opening: Balances, entries: readonly WalletEntry[], races: boolean): Promise<void> {
  const found = await numbersBy(end, 'SELECT id, cents FROM wallets');
  mustMatch(entries.length, races ? entries.length : 0, (order) => {
    const { balances, answers } = model(opening, entries, order);
    const misanswered = end.answers.flatMap((answer) => {
      const { status, balance, why } = answers[answer.request] as Wanted;
      if (answer.status === status && (status === 422 || Object(answer.body).balance === balance)) return [];
      const { wallet, cents } = entries[answer.request] as WalletEntry;
      return wrongAnswer(
        answer,
        `${cents} for ${wallet}, ${why}`,
        status === 422 ? '422' : `${status} {"balance":${balance}}`,
      );
    });
    return [...misanswered.slice(0, 1), ...wrongBalances(found, balances), ...misanswered.slice(1)];
  });
}

interface Wanted {
  readonly status: 201 | 402 | 422;
  readonly balance?: number;
  readonly why: string;
}

function model(
  opening: Balances,
  entries: readonly WalletEntry[],
  order: readonly number[],
): { balances: Balances; answers: Wanted[] } {
  const balances = { ...opening };
  const answers: Wanted[] = [];
  const firstByKey = new Map<string, number>();
  for (const index of order) {
    const { key, wallet, cents } = entries[index] as WalletEntry;
    const first = firstByKey.get(key);
    const before = balances[wallet] as number;
    if (first === undefined) {
      firstByKey.set(key, index);
      const isCovered = before + cents >= 0;
      if (isCovered) balances[wallet] = before + cents;
      answers[index] = { status: isCovered ? 201 : 402, balance: balances[wallet], why: 'with a new key' };
    } else if (entries[first]?.wallet === wallet && entries[first].cents === cents) {
      answers[index] = { ...(answers[first] as Wanted), why: `a repeat of request ${first + 1}` };
    } else {
      answers[index] = { status: 422, why: `with the key of request ${first + 1}` };
    }
  }
  return { balances, answers };
}
