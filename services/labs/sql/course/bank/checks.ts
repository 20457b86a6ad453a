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
  { name: 'Messages are applied when nothing fails', points: 10, faults: { plain: [] } },
  { name: 'A copy is skipped, however old', points: 10, faults: { copies: [] } },
  { name: 'An early message changes nothing', points: 10, faults: { gaps: [] } },
  { name: 'A kill at any moment does no harm', points: 20, faults: { one: ['kill'] } },
  { name: 'Nor does a broken connection, or a lost answer', points: 10, faults: { one: ['cut', 'lost-answer'] } },
  { name: 'Two workers with the same message apply it once', points: 20, faults: { one: ['duplicate', 'rival'] } },
  {
    name: 'Two workers with different messages lose neither',
    points: 20,
    faults: { race: ['rival'] },
    combined: { overtaken: ['rival'] },
  },
];

interface BankMessage {
  readonly queue: string;
  readonly seq: number;
  readonly account: string;
  readonly cents: number;
}

interface BankTables {
  readonly accounts: Balances;
  readonly queues: Balances;
}

export function tests(seeds: readonly number[]): Record<string, LabTest> {
  const draw = new Draws(seeds);
  const [first, second] = [draw.name('A'), draw.name('A')];
  const opening = {
    accounts: { [first]: draw.between(9_000, 12_000), [second]: draw.between(100, 400) },
    // Q1 gains a digit, which matters to code that compares text.
    queues: { Q1: 10 ** draw.between(2, 4) - 2, Q2: draw.between(20, 60) },
  };
  const message = (queue: 'Q1' | 'Q2', ahead: number, account = first): BankMessage => ({
    queue,
    seq: opening.queues[queue] + ahead,
    account,
    cents: draw.between(500, 4_000) * (ahead % 2 === 0 ? 1 : -1),
  });
  const test = (messages: readonly BankMessage[], raced = 0, more: Partial<LabTest> = {}): LabTest =>
    labTest(
      'bank',
      {
        worker: { bank: './start' },
        setup: given({ ...opening }),
        requests: inTurnFrom(
          more.racedBatches ? 2 : raced,
          messages.map((body) => ({ path: '/messages', body })),
        ),
        expect: (end) => judge(end, opening, messages, raced),
      },
      { isOverOnceAnswered: true, ...more },
    );

  const [old, one, two, three] = [
    message('Q1', 0, second),
    message('Q1', 1),
    message('Q1', 2),
    message('Q1', 3, second),
  ];
  const [other, otherNext] = [message('Q2', 1), message('Q2', 2)];
  return {
    plain: test([one, other, { ...one, seq: two.seq }, three, { ...otherNext, cents: beyond32Bits + otherNext.cents }]),
    copies: test([old, one, one, two, other, one, three, message('Q1', -15), two, message('Q2', -1), otherNext]),
    gaps: test([two, three, one, other, three, two, message('Q2', 3), three, otherNext, message('Q1', 50)]),
    one: test([one]),
    // Each request is raced against the next. The pairs are a copy and a new message for another account, two queues on one
    // account, and two messages of one queue.
    race: test([old, one, other, otherNext], 4, { where: onlyTheNext }),
    // The rival applies the stalled worker's message and the next. Then that worker gets a copy and a new message.
    overtaken: test([one, one, two, one, three], 3, {
      where: (point, at) => point.item === 0 && onlyTheNext(point, at),
      racedBatches: [[0], [1, 2], [3], [4]],
    }),
  };
}

async function judge(end: RunEnd, opening: BankTables, messages: readonly BankMessage[], raced: number): Promise<void> {
  const foundAccounts = await numbersBy(end, 'SELECT id, cents FROM accounts');
  const foundQueues = await numbersBy(end, 'SELECT name, nq FROM queues');
  mustMatch(messages.length, raced, (order) => {
    const [accounts, queues] = [{ ...opening.accounts }, { ...opening.queues }];
    const turns: { before: number; after: number }[] = [];
    for (const index of order) {
      const { queue, seq, account, cents } = messages[index] as BankMessage;
      const before = queues[queue] as number;
      if (seq === before + 1) {
        accounts[account] = (accounts[account] as number) + cents;
        queues[queue] = seq;
      }
      turns[index] = { before, after: queues[queue] as number };
    }

    const misanswered = end.answers.flatMap((answer) => {
      const { queue, seq } = messages[answer.request] as BankMessage;
      const { before, after } = turns[answer.request] as (typeof turns)[number];
      const { nq } = Object(answer.body);
      // In a race, the other worker may have gone further by the time of the answer.
      const most = answer.request < raced ? (queues[queue] as number) : after;
      if (answer.status === 200 && Number.isInteger(nq) && nq >= after && nq <= most) return [];
      return wrongAnswer(answer, `${queue} #${seq}, with NQ at ${before}`, `200 {"nq":${after}}`);
    });
    const miscounted = Object.entries(queues)
      .filter(([queue, nq]) => foundQueues[queue] !== nq)
      .map(([queue, nq]) => `${queue}'s NQ is ${foundQueues[queue]} and should be ${nq}`);
    return [
      ...misanswered.slice(0, 1),
      ...wrongBalances(foundAccounts, accounts),
      ...miscounted,
      ...misanswered.slice(1),
    ];
  });
}
