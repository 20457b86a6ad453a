import { quote } from '../../../../shared/api/suggest.ts';
import { UsageError } from '../../../../shared/model/errors.ts';
import { plural, shorten } from '../../../../shared/report/figures.ts';
import { type DataRow, parseIfJson } from '../../adapters/adapter.ts';
import type { RunDatabase } from '../../adapters/postgres/snapshot.ts';
import type { CheckedCrashTest, RowExpectation, RunEnd } from '../../definition/definition.ts';
import { type Mismatch, plainMismatch } from './comparison.ts';
import { keyOf, listDifference, without } from './rows.ts';

/** The first of the test's own expectations that does not hold. */
export async function unmetExpectation(
  expect: NonNullable<CheckedCrashTest['expect']>,
  end: RunEnd,
): Promise<Mismatch | undefined> {
  if (typeof expect === 'function') {
    try {
      return (await expect(end)) === false ? plainMismatch('expect returns false') : undefined;
    } catch (error) {
      const [summary = '', ...rows] = (error instanceof Error ? error.message : String(error)).trim().split('\n');
      return plainMismatch(summary.replace(/\.$/, ''), rows);
    }
  }
  for (const expectation of expect) {
    const mismatch = await check(
      expectation,
      end.databases[expectation.database ?? Object.keys(end.databases)[0] ?? ''] as RunDatabase,
    );
    if (mismatch) return mismatch;
  }
  return undefined;
}

async function check({ sql, rows }: RowExpectation, { client }: RunDatabase): Promise<Mismatch | undefined> {
  const asText = { getTypeParser: () => (text: string) => text };
  const result = await client.query<string[]>({ text: sql, rowMode: 'array', types: asText }).catch((error) => {
    throw new UsageError(`The query ${quote(sql)} of expect fails: ${error.message}.`);
  });
  const { fields, rows: found } = [result].flat().at(-1) as typeof result;
  const columns = fields.map(({ name }, index) =>
    fields.findIndex((field) => field.name === name) < index ? `${name}${index + 1}` : name,
  );
  const toRow = (values: readonly unknown[]): DataRow =>
    Object.fromEntries(
      values.map((value, index) => [columns[index] ?? index + 1, spell(value, fields[index]?.dataTypeID)]),
    );

  const wants = rows.map((row) => {
    if (typeof row !== 'object' || row === null) return toRow([row]);
    const isOneJsonValue = fields.length === 1 && types.json.includes(fields[0]?.dataTypeID ?? 0);
    if (Array.isArray(row)) return toRow(isOneJsonValue && row.length !== 1 ? [row] : row);
    if (isOneJsonValue && Object.keys(row).join() !== columns[0]) return toRow([row]);
    const stray =
      Object.keys(row).find((column) => !columns.includes(column)) ?? columns.find((column) => !(column in row));
    if (stray)
      throw new UsageError(
        `Each row of expect must have the columns of its query: ${columns.join(', ')}. Look at ${quote(stray)}.`,
      );
    return toRow(columns.map((column) => (row as DataRow)[column]));
  });
  const has = found.map(toRow);
  const [extra, missing] = [without(has, wants), without(wants, has)];
  const misordered = /\border\s+by\b/i.test(sql) && has.map(keyOf).join() !== wants.map(keyOf).join();
  if (extra.length + missing.length === 0 && !misordered) return undefined;

  const differing = columns.filter((column) => extra[0]?.[column] !== missing[0]?.[column]);
  const values = (row: DataRow | undefined): string =>
    differing.map((column) => `${columns.length > 1 ? `${column} = ` : ''}${row?.[column] ?? 'NULL'}`).join(', ');
  let difference = `${plural(has.length, 'row')}, and should give ${wants.length}`;
  if (has.length === wants.length)
    difference = extra[0] ? `${values(extra[0])}, and should give ${values(missing[0])}` : 'its rows in another order';
  const summary = `\`${shorten(sql.replace(/\s+/g, ' ').trim(), 80)}\` gives ${difference}`;
  return plainMismatch(summary, listDifference('the result', extra, missing));
}

const types = { boolean: [16], number: [20, 21, 23, 700, 701, 1700], json: [114, 3802] };

/** One spelling for what the server says and what the test says: `90.00` is `90`, and `t` is `true`. */
function spell(value: unknown, type = 0): string | null {
  if (value === null || value === undefined) return null;
  const text = typeof value === 'object' ? JSON.stringify(value) : String(value);
  if (types.boolean.includes(type)) return String(/^(t|true|yes)$/i.test(text));
  if (types.number.includes(type)) return withoutTrailingZeros(text);
  return types.json.includes(type) ? spellJson(text) : text;
}

const withoutTrailingZeros = (text: string): string =>
  text.replace(/^(-?\d+\.\d*?)0+$/, '$1').replace(/^(-?\d+)\.$/, '$1');

/** Sorts the keys, and makes every value text, as the values of a test's file are. Numbers keep all their digits. */
function spellJson(text: string): string {
  const isJson = parseIfJson(text) !== text;
  const quoteScalar = (token: string): string => (token.startsWith('"') ? token : `"${token}"`);
  const value = isJson ? JSON.parse(text.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*|true|false/g, quoteScalar)) : text;
  return JSON.stringify(value, (_key, inner) => {
    if (typeof inner === 'string') return withoutTrailingZeros(inner);
    const isMapping = typeof inner === 'object' && inner !== null && !Array.isArray(inner);
    return isMapping ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1))) : inner;
  });
}
