import type { RunEnd, TestDatabase } from '../../../../crash-test/definition/definition.ts';
import {
  type Balances,
  beyond32Bits,
  Draws,
  given,
  labTest,
  mustMatch,
  numbersBy,
  onlyTheNext,
  wrongAnswer,
  wrongBalances,
} from '../../generated-work.ts';
import type { LabCheck, LabTest } from '../../program-lab.ts';

export const checks: readonly LabCheck[] = [
  { name: 'Direct transfers settle when nothing fails', points: 10, faults: { plain: [] } },
  { name: 'A repeat of a key moves nothing', points: 5, faults: { repeats: [] } },
  { name: 'Bank C goes on while a bank is out of order', points: 15, faults: { outage: [] } },
  { name: 'No money is made or lost, whatever is killed', points: 20, faults: { one: ['kill'] } },
  { name: 'Nor when a connection breaks, or an answer is lost', points: 10, faults: { one: ['cut', 'lost-answer'] } },
  { name: 'Nor with a second Bank C', points: 10, faults: { one: ['rival'], race: ['rival'], twoCalls: ['delay'] } },
  { name: 'The holding route takes the money first, or refuses', points: 10, faults: { holding: [] } },
  {
    name: 'The holding route survives kills and lost answers',
    points: 15,
    faults: { held: ['kill', 'lost-answer'], refused: ['kill', 'lost-answer'] },
  },
  {
    name: 'The holding route survives a second Bank C',
    points: 5,
    faults: { held: ['rival'], topUp: ['rival'], twoDebits: ['delay'] },
  },
];

interface TransferBody {
  readonly key: string;
  readonly from: string;
  readonly to: string;
  readonly cents: number;
  readonly route: 'direct' | 'holding';
}

/** Calls between banks go to a bank's first process, so only a second Bank C is given any work. */
const rivalsAtC: LabTest['where'] = ({ fault }, at) => fault !== 'rival' || at?.worker === 'C';
/** Two transfers meet while C accepts the first. */
const whileAccepting: LabTest['where'] = (point, at) => onlyTheNext(point, at) && at?.worker === 'C';
/** A copy of a message reaches its bank only after a later transfer has. */
const whileRelaying: LabTest['where'] = ({ way }, at) => way === 'next' && at?.worker === 'C' && at.wire === 'http';

/** Two Bank Cs run from the start. Bank A is slow over the call of one, while the other calls it too. */
const whileBankAIsSlow: LabTest['where'] = ({ way, step }, at) =>
  way === 'before' && at?.worker === 'A' && step?.count === 1;

export function tests(seeds: readonly number[]): Record<string, LabTest> {
  const draw = new Draws(seeds);
  const [a1, a2, a3, b1, b2] = [draw.name('A'), draw.name('A'), draw.name('A'), draw.name('B'), draw.name('B')];
  const opening = Object.fromEntries([a1, a2, a3, b1, b2].map((id) => [id, draw.between(9_000, 12_000)]));
  const fundsOf = (id: string): number => opening[id] as number;
  const at = (bank: string): Balances =>
    Object.fromEntries(Object.entries(opening).filter(([id]) => id.startsWith(bank)));
  const direct = (from: string, to: string, cents = draw.between(500, 4_000)): TransferBody => ({
    key: draw.key(),
    from,
    to,
    cents,
    route: 'direct',
  });
  const holding = (from: string, to: string, cents: number): TransferBody => ({
    ...direct(from, to, cents),
    route: 'holding',
  });

  const test = (transfers: readonly TransferBody[], where = rivalsAtC, duringOutage?: TransferBody): LabTest =>
    labTest(
      'clearing',
      {
        worker: {
          C: './start C',
          ...(where === whileBankAIsSlow && { C2: './start C' }),
          A: './start A',
          B: './start B',
        },
        setup: {
          B_DB: given({ accounts: at('B') }),
          A_DB: given({ accounts: at('A') }),
          C_DB: given({ accounts: { holding: 0 } }),
        },
        // A seed goes into the first database, which is Bank B's.
        ...(duringOutage && { seed: { sql: "INSERT INTO outages VALUES ('test')" } }),
        env: { BANK_A_URL: '$WORKER_A_URL', BANK_B_URL: '$WORKER_B_URL', BANK_C_URL: '$WORKER_C_URL' },
        requests: transfers.map(({ key, ...body }) => ({
          path: '/transfers',
          headers: { 'Idempotency-Key': key },
          body,
        })),
        expect: async (end) => {
          if (duringOutage) await endOutage(end, opening, transfers, duringOutage);
          await judge(end, opening, transfers);
        },
      },
      { where },
    );

  const [out, back, within] = [direct(a1, b1), direct(b2, a1), direct(a2, a3)];
  const quoted = { ...direct(b1, b2), key: `It's "${draw.key()}" \\ ${'x'.repeat(70)}` };
  // The funds cover this once, and not twice.
  const most = (): TransferBody => holding(a1, b1, fundsOf(a1) - draw.between(100, 900));
  const tooMuch = holding(b2, a2, fundsOf(b2) + 1);
  return {
    plain: test([out, back, direct(a1, b1, out.cents), within, direct(b1, a3, beyond32Bits + out.cents)]),
    repeats: test([out, out, quoted, out, { ...quoted, key: quoted.key.toLowerCase() }, quoted]),
    outage: test([out, back, within], rivalsAtC, within),
    one: test([out]),
    race: test([out, direct(a1, b1)], whileAccepting),
    twoCalls: test([out], whileBankAIsSlow),
    twoDebits: { ...test([most(), most()], whileBankAIsSlow), racedBatches: [[0, 1]] },
    holding: test([most(), tooMuch, most(), holding(a3, a2, fundsOf(a3)), tooMuch]),
    held: test([most()]),
    refused: test([tooMuch]),
    topUp: test([tooMuch, direct(a1, b2)], whileRelaying),
  };
}

const databaseOf = ({ databases }: RunEnd, bank: string): TestDatabase => databases[`${bank}_DB`] as TestDatabase;

/** Bank B is mended only once C has answered everybody, and the transfer within Bank A has been posted. */
async function endOutage(
  end: RunEnd,
  opening: Balances,
  transfers: readonly TransferBody[],
  { from, to, cents }: TransferBody,
): Promise<void> {
  if ((await databaseOf(end, 'B').sql('SELECT FROM outages')).length === 0) return;
  if (end.answers.filter(({ status }) => status === 202).length < transfers.length)
    throw new Error('while Bank B is out of order, Bank C does not answer 202');
  const found = await numbersBy(databaseOf(end, 'A'), 'SELECT id, cents FROM accounts');
  const [wrong] = wrongBalances(found, {
    [from]: (opening[from] as number) - cents,
    [to]: (opening[to] as number) + cents,
  });
  if (wrong) throw new Error(`while Bank B is out of order, a transfer within Bank A is not posted once: ${wrong}`);
  await databaseOf(end, 'B').sql('DELETE FROM outages');
}

async function judge(end: RunEnd, opening: Balances, requested: readonly TransferBody[]): Promise<void> {
  const fromEach = async (sql: string, ...banks: string[]): Promise<Record<string, unknown>[]> =>
    (await Promise.all(banks.map((bank) => databaseOf(end, bank).sql(sql)))).flat();
  const atMs = 'extract(epoch FROM at)::float8 * 1000 AS "atMs"';
  // The outcomes are read before the other tables, so that whatever an outcome claims is already in the rows that are
  // read later.
  const outcomes = (await fromEach(`SELECT key, status, ${atMs} FROM outcomes`, 'C')) as unknown as TransferOutcome[];
  const found = await numbersBy({ sql: (sql) => fromEach(sql, 'A', 'B', 'C') }, 'SELECT id, cents FROM accounts');
  const postings = (await fromEach(
    `SELECT account, cents::float8, ${atMs} FROM postings ORDER BY at`,
    'A',
    'B',
  )) as unknown as PostingRow[];

  const transfers = [...new Map(requested.map((one) => [one.key, one])).values()];
  const misanswered = end.answers
    .filter(({ status }) => status !== 202)
    .map((answer) => wrongAnswer(answer, describe(requested[answer.request] as TransferBody), '202'));
  // Messages may overtake each other, so either of two transfers may get the same funds.
  mustMatch(transfers.length, transfers.some(({ route }) => route === 'holding') ? transfers.length : 0, (order) => {
    const balances: Record<string, number> = { ...opening, holding: 0 };
    const mistakes = order.flatMap((index) => {
      const transfer = transfers[index] as TransferBody;
      const { key, from, to, cents, route } = transfer;
      const settles = route === 'direct' || (balances[from] as number) >= cents;
      if (settles)
        Object.assign(balances, {
          [from]: (balances[from] as number) - cents,
          [to]: (balances[to] as number) + cents,
        });
      const mistake = mistakeIn(
        transfer,
        settles,
        outcomes.find((one) => one.key === key),
        postings,
      );
      return mistake ? `${describe(transfer)} ${mistake}` : [];
    });
    return [...misanswered, ...wrongBalances(found, balances), ...mistakes];
  });
}

interface TransferOutcome {
  readonly key: string;
  readonly status: string;
  readonly atMs: number;
}

interface PostingRow {
  readonly account: string;
  readonly cents: number;
  readonly atMs: number;
}

const describe = ({ route, cents, from, to }: TransferBody): string =>
  `the ${route} transfer of ${cents} from ${from} to ${to}`;

/** Finds the mistakes that the final balances cannot show: a wrong outcome, or steps in the wrong order. */
function mistakeIn(
  { from, to, cents, route }: TransferBody,
  settles: boolean,
  outcome: TransferOutcome | undefined,
  postings: readonly PostingRow[],
): string | undefined {
  const status = settles ? 'settled' : 'refused';
  if (!outcome) return `has no row in outcomes, and should be ${status}`;
  if (outcome.status !== status) return `is ${outcome.status} in outcomes, and should be ${status}`;
  const debit = postings.find((one) => one.account === from && one.cents === -cents);
  const credit = postings.find((one) => one.account === to && one.cents === cents);
  if (!settles) return credit && 'was refused, but its payee had the money for a while';
  if (route === 'holding' && debit && credit && credit.atMs < debit.atMs) return 'was credited before it was debited';
  const isEarly = [debit, credit].some((posting) => posting && outcome.atMs < posting.atMs);
  return isEarly ? 'was in outcomes as settled before both banks had posted it' : undefined;
}
