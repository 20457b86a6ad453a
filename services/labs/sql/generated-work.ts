import { Random } from '../../../shared/sim/random.ts';
import type { CrashTest, RunEnd, TestDatabase } from '../../crash-test/definition/definition.ts';
import { checkCrashTest } from '../../crash-test/definition/read-definition.ts';
import { permutations } from '../../crash-test/engine/run/injection-point.ts';
import { courseFolder, type LabTest } from './program-lab.ts';

// What the three labs' checks share: generated work, and a verdict from a model that does one thing at a time.

/** Names, keys and amounts that no solution can have been fitted to. The shape of the work is the same for any seed. */
export class Draws {
  readonly #random: Random;
  #count = 10;

  constructor(seeds: readonly number[]) {
    this.#random = new Random(seeds.reduce((mixed, seed) => (mixed * 31 + seed + 1) % 2 ** 32, 1));
  }

  /** Each differs from all that came before. */
  name(prefix: string): string {
    this.#count += this.between(1, 9);
    return `${prefix}${this.#count}`;
  }

  key(): string {
    return this.name(`${this.between(0x1000, 0xffff).toString(16)}-k`);
  }

  between(least: number, most: number): number {
    return this.#random.between(least, most);
  }
}

export const beyond32Bits = 5_000_000_000;

export type Balances = Readonly<Record<string, number>>;

/** The setup of one database: the lab's `given.sql`, and its rows by table. */
export function given(tables: Readonly<Record<string, Balances>>): (string | { sql: string })[] {
  const inserts = Object.entries(tables).flatMap(([table, rows]) =>
    Object.entries(rows).map(([id, value]) => `INSERT INTO ${table} VALUES ('${id}', ${value});`),
  );
  return ['starters/all/given.sql', { sql: inserts.join('\n') }];
}

export function labTest(id: string, test: CrashTest, more: Partial<LabTest>): LabTest {
  // A refused transfer never reaches the payee's bank. And a rival may take a request that names an earlier answer.
  const checked = checkCrashTest({ timeout: 5, ...test, cwd: courseFolder(id) });
  return { ...checked, mayLeaveDatabasesUnused: true, order: 'any-end', ...more };
}

/** From the index `first` on, each request names the answer to the one before it, and so cannot overtake that one. */
export function inTurnFrom(first: number, requests: readonly { path: string; headers?: object }[]): RequestList {
  return requests.map((request, index) => {
    const after = index > 0 && index >= first && { 'X-After': `{{request${index - 1}.status}}` };
    return { ...request, name: `request${index}`, headers: { ...request.headers, ...after } };
  });
}

type RequestList = NonNullable<CrashTest['requests']>;

/** `sql` gives two columns: a name, and a number. */
export async function numbersBy(database: Pick<TestDatabase, 'sql'>, sql: string): Promise<Balances> {
  const rows = (await database.sql(sql)).map(Object.values);
  return Object.fromEntries(rows.map(([name, value]) => [name, Number(value)]));
}

export function wrongBalances(found: Balances, wanted: Balances): string[] {
  return Object.entries(wanted).flatMap(([id, cents]) => {
    const has = found[id];
    if (has === undefined) return `${id} has gone`;
    return has === cents
      ? []
      : `${id} has ${has} cents and should have ${cents}, so ${Math.abs(has - cents)} ${has < cents ? 'are missing' : 'are too many'}`;
  });
}

export function wrongAnswer(
  { request, status, body }: RunEnd['answers'][number],
  what: string,
  wanted: string,
): string {
  return `request ${request + 1} (${what}) was answered ${status} ${JSON.stringify(body).slice(0, 80)}, and should get ${wanted}`;
}

/**
 * Throws unless the run ended as a correct, sequential program would. The first `raced` requests may have taken
 * effect in any order. `mistakesIn` lists how the run differs from one order.
 */
export function mustMatch(count: number, raced: number, mistakesIn: (order: readonly number[]) => string[]): void {
  const inTurn = Array.from({ length: count }, (_, index) => index);
  if (permutations(inTurn.slice(0, raced)).some((order) => mistakesIn([...order, ...inTurn.slice(raced)]).length === 0))
    return;
  const mistakes = [...new Set(mistakesIn(inTurn))];
  throw new Error([mistakes.slice(0, 2).join('; '), ...mistakes.slice(2)].join('\n'));
}

/** Chooses only the races between two different requests. Another test covers two copies of one request. */
export const onlyTheNext: NonNullable<LabTest['where']> = ({ way }) => way === 'next' || way === 'inside-next';
