import { existsSync, readFileSync } from 'node:fs';
import type { Language } from '../../../services/labs/labs.ts';
import { findAnyLab } from '../../../services/labs/sql/find-lab.ts';
import { gradeProgram, type ProgramOptions } from '../../../services/labs/sql/grade-program.ts';
import { findProgram, mainFiles, starterFiles } from '../../../services/labs/sql/program-files.ts';
import type { ProgramLab } from '../../../services/labs/sql/program-lab.ts';
import { edited } from '../solutions.ts';

export interface Case {
  readonly lab: 'wallet' | 'bank' | 'clearing';
  readonly language: Language;
  readonly name: string;
  /** A solution of its own, in this folder beside the lab's usual ones. */
  readonly folder?: string;
  /** Pairs of old and new text in the solution, or the starter in its place. */
  readonly edits?: readonly string[] | 'starter';
  readonly schemaEdits?: readonly string[];
  /** The check that must fail, and why. A case with none must get full marks. */
  readonly fails?: readonly [check: number, reason: RegExp];
}

export async function gradeCase(
  { lab: id, language, folder = '.', edits = [], schemaEdits = [] }: Case,
  options: Partial<ProgramOptions> = {},
) {
  const lab = (await findAnyLab(id)) as ProgramLab;
  const solved = (path: string, pairs: readonly string[]) => {
    const url = new URL(`solutions/${id}/${folder}/${path}`, import.meta.url);
    const bytes = Buffer.from(existsSync(url) ? edited(readFileSync(url, 'utf8'), ...pairs) : '');
    return { path, bytes: bytes.length, read: async () => bytes };
  };
  const files =
    edits === 'starter'
      ? await starterFiles(lab, language)
      : [solved(mainFiles[language], edits), solved('schema.sql', schemaEdits)];
  return (await gradeProgram(lab, await findProgram(lab, files), { isolation: 'none', ...options })).results;
}

const labs = ['wallet', 'bank', 'clearing'] as const;
const languages = ['typescript', 'python', 'java'] as const;

/** Each lab's three solutions differ in method as well as in language. */
export const rightCases: Case[] = [
  ...labs.flatMap((lab) => languages.map((language) => ({ lab, language, name: 'solution' }))),
  { lab: 'bank', language: 'typescript', name: 'one statement', folder: 'one-statement' },
  { lab: 'bank', language: 'typescript', name: 'SERIALIZABLE by default', folder: 'database-default-serializable' },
];

const wrong =
  (lab: Case['lab'], language: Language) =>
  (name: string, check: number, reason: RegExp, edits: Case['edits'], schemaEdits: string[] = []): Case => ({
    lab,
    language,
    name,
    edits: edits ?? [],
    schemaEdits,
    fails: [check, reason],
  });
const [walletTs, walletPy, walletJava] = languages.map((language) => wrong('wallet', language)) as [
  Wrong,
  Wrong,
  Wrong,
];
const [bankTs, bankPy, bankJava] = languages.map((language) => wrong('bank', language)) as [Wrong, Wrong, Wrong];
const [clearingTs, clearingPy, clearingJava] = languages.map((language) => wrong('clearing', language)) as [
  Wrong,
  Wrong,
  Wrong,
];
type Wrong = ReturnType<typeof wrong>;

export const wrongCases: Case[] = [
  ...labs.flatMap((lab) =>
    languages.map((language) => wrong(lab, language)('starter', 4, /[Kk]illed.*(missing|too many)/, 'starter')),
  ),

  walletTs('a refusal is not kept', 2, /a repeat of request 1/, [
    "  await db.query('UPDATE wallets",
    "  if (status === 402) return { status, body: { balance } };\n  await db.query('UPDATE wallets",
  ]),
  walletTs('only the cents are compared', 3, /should get 422/, ['first.wallet !== wallet || ', '']),
  walletTs('the key is committed first', 4, /Killed/, [
    "  await db.query('BEGIN');\n",
    '',
    '  const before',
    "  await db.query('BEGIN');\n  const before",
  ]),
  walletTs('a failed COMMIT is taken for done', 5, /connection ended before `COMMIT`/, [
    "query('COMMIT')",
    "query('COMMIT').catch(() => {})",
  ]),
  walletTs('the wallet is not locked', 7, /second worker took other work/, [' FOR UPDATE', '']),
  walletPy('no transaction', 4, /Killed.*missing/, ['with db.transaction():', 'if True:']),
  walletPy('the key is looked up before the lock', 6, /the same work.*402/, [
    '        (balance,) =',
    '        first = db.execute("SELECT wallet, cents, status, balance FROM keys WHERE key = %s", [key]).fetchone()\n        (balance,) =',
    'fetchone()\n        first = db.execute("SELECT wallet, cents, status, balance FROM keys WHERE key = %s", [key]).fetchone()\n        if',
    'fetchone()\n        if',
    '%s, %s, %s, %s, %s)',
    '%s, %s, %s, %s, %s) ON CONFLICT DO NOTHING',
  ]),
  walletPy('the key is not unique', 7, /should get 422/, [], [' PRIMARY KEY', '']),
  { ...walletPy('a refusal reads the balance again', 7, /402/, []), folder: 'refusal-reads-again' },
  { ...clearingPy('a refusal is not stored', 9, /second worker took other work/, []), folder: 'refusal-not-stored' },
  {
    ...clearingTs('a refusal is rolled back', 9, /second worker took other work/, []),
    folder: 'refusal-not-stored-ts',
  },
  { ...bankTs('one statement with no lock', 6, /its commit.*the same work.*missing/, []), folder: 'one-cte-no-lock' },
  { ...bankTs('only an equal NQ is a copy under the lock', 7, /other work/, []), folder: 'recheck-only-equal' },
  { ...bankTs('a copy writes NQ back', 7, /NQ is/, []), folder: 'copy-writes-nq-back' },
  { ...bankPy('its own second try has no transaction', 5, /then killed/, []), folder: 'reconnect-without-transaction' },
  { ...bankTs('its own second try has no isolation', 7, /then held/, []), folder: 'retry-drops-isolation' },
  { ...walletPy('its recovery compares nothing', 5, /should get 422/, []), folder: 'recovery-sees-other-request' },
  { ...walletTs('a refusal is stored after a rollback', 7, /422/, []), folder: 'refusal-stored-after-rollback' },
  walletJava('READ COMMITTED with no lock', 7, /second worker took other work/, [
    'TRANSACTION_SERIALIZABLE',
    'TRANSACTION_READ_COMMITTED',
  ]),

  bankTs('only the last message is a copy', 2, /should get 200/, ['seq !== nq + 1', 'seq === nq || seq > nq + 1']),
  bankTs('NQ jumps a gap', 3, /should get 200/, ['seq !== nq + 1', 'seq <= nq']),
  bankTs('a failed COMMIT is taken for done', 5, /connection ended before `COMMIT`/, [
    "query('COMMIT')",
    "query('COMMIT').catch(() => {})",
  ]),
  bankTs('NQ is not locked', 6, /the same work.*missing/, [' FOR UPDATE', '']),
  bankPy('no transaction', 4, /Killed.*too many/, ['with db.transaction():', 'if True:']),
  bankPy('the balance is read and then written', 7, /other work.*cents/, [
    'db.execute("UPDATE accounts SET cents = cents + %(cents)s WHERE id = %(account)s", message)',
    '(had,) = db.execute("SELECT cents FROM accounts WHERE id = %(account)s", message).fetchone()\n            db.execute("UPDATE accounts SET cents = %s WHERE id = %s", [had + message["cents"], message["account"]])',
  ]),
  bankJava('READ COMMITTED with no lock', 6, /the same work.*missing/, [
    'TRANSACTION_REPEATABLE_READ',
    'TRANSACTION_READ_COMMITTED',
  ]),

  clearingTs('one relay serves both banks in turn', 3, /transfer within Bank A/, [
    "for (const bank of ['A', 'B']) repeat((db) => relay(db, bank));",
    "repeat(async (db) => relay(db, (await db.query(\"SELECT FROM outbox WHERE bank = 'B' AND NOT confirmed\")).rowCount ? 'B' : 'A'));",
  ]),
  clearingTs(
    'numbers come from a sequence',
    4,
    /killed/i,
    [
      "'UPDATE counters SET last = last + 1 WHERE bank = $1 RETURNING last', [bank]",
      "'SELECT nextval($1) AS last', [bank]",
    ],
    ['-- At A', 'CREATE SEQUENCE a; CREATE SEQUENCE b;\n-- At A'],
  ),
  clearingTs('the legs are confirmed with no lock', 6, /no row in outcomes/, ['key = $1 FOR UPDATE', 'key = $1']),
  clearingTs('a bank reads its NQ with no lock', 6, /held.*missing/i, [
    'progress FOR UPDATE',
    'progress',
    "VALUES ($1, $2)', [seq",
    "VALUES ($1, $2) ON CONFLICT DO NOTHING', [seq",
  ]),
  clearingTs('every copy is answered as posted', 8, /too many/, [
    "(await db.query('SELECT posted FROM verdicts WHERE seq = $1', [seq])).rows[0]",
    '{ posted: true }',
  ]),
  clearingPy('a bank keeps no ids', 4, /killed.*(missing|too many)/i, [
    '.rowcount == 1:\n            sql = "UPDATE',
    '.rowcount >= 0:\n            sql = "UPDATE',
  ]),
  clearingPy('a failure of the bank is taken for a refusal', 3, /is refused in outcomes|cents/, [
    '            return\n        db.execute("DELETE',
    '            answer = {"posted": False}\n        db.execute("DELETE',
  ]),
  clearingPy('the whole balance cannot be sent', 7, /should/, ['%(cents)s >= 0', '%(cents)s > 0']),
  clearingJava('two relays both send the credit', 9, /second worker took.*too many/, [
    'message.number("seq")) == 1',
    'message.number("seq")) >= 0',
    'INTO outcomes VALUES (?, ?)',
    'INTO outcomes VALUES (?, ?) ON CONFLICT DO NOTHING',
  ]),
];
