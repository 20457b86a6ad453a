import type { CheckedCrashTest } from '../definition/definition.ts';
import type { Baseline } from '../engine/search/baseline.ts';
import type { FaultSearch, Skipped } from '../engine/search/search.ts';

/** Something that was not tried or not compared, and so keeps a test from passing. */
export interface OpenQuestion {
  readonly reason: string;
  /** The line of the test's file, or the option, that would decide it. */
  readonly decide: string;
}

const ignoreLine = (names: readonly string[]): string => `"ignore: [${names.map((name) => `'${name}'`).join(', ')}]"`;

export function openQuestionsOf(search: FaultSearch, { comparison }: Baseline, test: CheckedCrashTest): OpenQuestion[] {
  const questions = [...new Set(search.skipped.map(({ cause }) => cause))].map((cause) =>
    questionAbout(
      cause,
      search.skipped.filter((one) => one.cause === cause),
      test,
    ),
  );
  if (test.expect) return questions;

  const { orderMismatch } = search.judge;
  if (orderMismatch && !test.order) {
    questions.push({
      reason: `The end depends on the order of the work. In another order, ${orderMismatch.summary}.`,
      decide:
        'Write "order: same-end" if that is a bug, "order: any-end" if each order may have its own end, or "order: as-listed" if no other order can occur.',
    });
  }
  const { unexplained } = comparison;
  if (unexplained.length > 0) {
    questions.push({
      reason: `Runs with no fault disagree about ${unexplained.join(', ')}, which does not look like a clock, a sequence or chance. It may be a race.`,
      decide: `If it does not matter, write ${ignoreLine([...test.ignore, ...unexplained])}. Otherwise say what must hold with expect.`,
    });
  }
  const race = comparison.ends.map((end) => comparison.mismatch(end)).find(Boolean);
  if (race) {
    questions.push({
      reason: `Two runs with no fault ended differently, so the worker has a race. In one, ${race.summary}.`,
      decide: `If both ends are right, write ${ignoreLine([...test.ignore, ...race.differences.map(({ table }) => table)])}. Otherwise say what must hold with expect.`,
    });
  }
  const strayKeys = [...search.strayKeys];
  if (strayKeys.length > 0) {
    questions.push({
      reason: `A fault left ${strayKeys.join(', ')} behind, which no run without faults does.`,
      decide: `If that is harmless, write ${ignoreLine([...test.ignore, ...strayKeys])}.`,
    });
  }
  return questions;
}

function questionAbout(
  cause: Skipped['cause'],
  skipped: readonly Skipped[],
  { faults }: CheckedCrashTest,
): OpenQuestion {
  if (cause === 'unseen-timers') {
    return {
      reason: `${skipped[0]?.reason} The worker may finish that work later, from a timer or when a lease has run out. The tester could not skip enough time to find out.`,
      decide:
        'If nothing takes abandoned work back, that is a bug, and "timeout: 10" in the test\'s file reports it after 10 s. If something does, make it act within a minute for this test, or set timeout to more seconds than it needs.',
    };
  }
  if (cause === 'asks-service') {
    return {
      reason: `${skipped[0]?.reason} The worker asked the service whether its call had arrived, which a stand-in cannot answer truthfully.`,
      decide: `Send an idempotency key with the call. If you trust the real service's answer instead, write "accept: '*:${skipped[0]?.id?.split(':').at(-1)}'".`,
    };
  }
  if (cause === 'overtaken') {
    return {
      reason: `${skipped[0]?.reason} A provider's webhook can come that early.`,
      decide: `If that end is wrong, it is a bug, and expect can say what must hold. If it is right too, write "accept: '${skipped[0]?.id}'".`,
    };
  }
  const untried = [...new Set(skipped.map(({ fault }) => fault))];
  const without = `"faults: [${faults.filter((fault) => !untried.includes(fault)).join(', ')}]"`;
  const decide = {
    unavailable: `Install it, or do without with ${without}.`,
    'unstable-step': `Give that statement its changing parts as parameters, or do without with ${without}.`,
    'failed-once':
      'Run the test again with --parallel 1. A failure that comes and goes is most likely a race in the worker.',
    'second-worker-exits': `Let two copies run at once or, if they never do, write ${without}.`,
    stopped: 'Raise --max-runs or --max-time, or give less work.',
    blocked: '',
  }[cause];
  const why = skipped[0]?.reason.replace(/^[\d,]+ moments?, as /, '');
  return {
    reason: `Not all of ${untried.join(', ')} was ${cause === 'failed-once' ? 'decided' : 'tried'}: ${why}.`,
    decide,
  };
}
