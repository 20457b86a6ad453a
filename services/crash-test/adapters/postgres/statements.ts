import type { InterceptedRequest } from '../adapter.ts';
import { addsJob, queueTables } from '../queues/libraries.ts';

// Reads just enough of a statement to name it. Whether it wrote is mostly learnt from the server's answer.

const commentsAndStrings = /--[^\n]*|\/\*.*?\*\/|(?<!\w)e'(?:[^'\\]|\\.|'')*'|'(?:[^']|'')*'/gis;
const framing =
  /^(begin|start transaction|rollback|abort|savepoint|release|set|reset|show|discard|deallocate|listen|unlisten|notify)\b[^;]*;?$|^(select \?)?;?$/;
/** Django sets its time zone like this on each new connection, as others do with SET. */
const setsOption = /^select set_config\([^()]*\);?$/;
const aboutTheServer = /^select\b.*\b(pg_catalog\.|information_schema\.|pg_type\b|version\(\)|current_schema\b)/;

/** A migration tool reads and writes one of these as a worker starts, which is no part of the work. */
const migrationTables =
  /\b(schema_migrations|knex_migrations(_lock)?|_prisma_migrations|__drizzle_migrations|django_migrations|alembic_version|sequelizemeta|flyway_schema_history|goose_db_version|pgmigrations)\b/;

const actions = [
  [/^(begin|start)\b/, 'begin'],
  [/^rollback\b/, 'end'],
  [/^listen\b/, 'subscribe'],
  [/^(create|alter|do)\b/, 'change-schema'],
] as const;

export function describeSql(
  sql: string,
): Pick<InterceptedRequest, 'text' | 'normalized' | 'role' | 'action' | 'counters'> {
  const tidy = (text: string): string => text.replace(/\s+/g, ' ').trim();
  const text = tidy(sql.replace(commentsAndStrings, (match) => (match.endsWith("'") ? match : ' ')));
  const normalized = tidy(sql.replace(commentsAndStrings, (match) => (match.endsWith("'") ? '?' : ' ')))
    .replace(/\$?\b\d+(\.\d+)?\b/g, '?')
    // An ORM makes up names afresh for each statement: of a function's quotes, a cursor or a temporary table.
    .replace(/(?=[a-f]*\d)[\da-f]{8,}/gi, '?')
    .replace(/\?(::\w+)?( ?, ?\?(::\w+)?)+/g, '?')
    .toLowerCase();
  const action = actions.find(([opening]) => opening.test(normalized))?.[1];
  if (action !== 'change-schema' && addsJob.test(normalized))
    return { text, normalized, action: 'enqueue', role: 'own' };
  if (queueTables.test(normalized)) return { text, normalized, action, role: 'queue' };
  const isFraming = [framing, setsOption, aboutTheServer, migrationTables].some((pattern) => pattern.test(normalized));
  return { text, normalized, action, role: isFraming ? 'framing' : 'own', counters: countersIn(text) };
}

/** Finds `UPDATE jobs SET epoch = epoch + 1`, and `SET not_before = now() + ...`, which puts off the next try. */
function countersIn(text: string): string[] {
  if (!text.includes('+')) return [];
  const bare = text.slice(0, 10_000).replaceAll('"', '');
  const table = /\b(?:(?<!for |do )update|insert into) (?:\w+\.)?(\w+)/i.exec(bare)?.[1];
  const assignments = bare.matchAll(/\b(\w+) ?= ?(?:(?:\w+\.)?\1 ?\+ ?1\b(?!\.)|now\(\) ?\+)/gi);
  return [...assignments].map(([, column]) => `${table}.${column}`);
}

export const isCommit = (normalized: string): boolean => /^(commit|end)\b[^;]*;?$/.test(normalized);

/** Stands in for the tag of a statement of which only these first rows were asked for. */
export function tagOfSuspended(normalized: string, rows: number): string {
  const writes = /(^|[;)] ?)(insert into|update|delete from|merge into)\b/.test(normalized);
  return `${writes ? 'UPDATE' : 'SELECT'} ${rows}`;
}

/** A SELECT's tag does not tell of a write in its WITH, or in a function that somebody has defined. */
export function mayHideWrite(normalized: string, builtInWords: ReadonlySet<string>): boolean {
  if (/\(\s*(insert into|update|delete from|merge into)\b/.test(normalized)) return true;
  return [...normalized.matchAll(/(?<!\bas |[\w"])"?([a-z_]\w*)"? ?\(/g)].some(
    ([, name = '']) => !builtInWords.has(name),
  );
}
