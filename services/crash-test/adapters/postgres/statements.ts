import type { InterceptedRequest } from '../proxy.ts';

// Reads just enough of a statement to name it. Whether it wrote is mostly learnt from the server's answer.

/** The schemas and tables of queues that live in PostgreSQL. */
export const queueTables =
  /\b(pgboss|graphile_worker|bullmq|pgmq)"?\.|\b(procrastinate_|solid_queue_|good_job|oban_|river_(job|leader|queue|client)|que_(jobs|lockers)|celery_task|kombu_)/i;

const commentsAndStrings = /--[^\n]*|\/\*.*?\*\/|(?<!\w)e'(?:[^'\\]|\\.|'')*'|'(?:[^']|'')*'/gis;
const framing =
  /^(begin|start transaction|rollback|abort|savepoint|release|set|reset|show|discard|deallocate|listen|unlisten|notify)\b[^;]*;?$|^(select \?)?;?$/;
const aboutTheServer = /^select\b.*\b(pg_catalog\.|information_schema\.|pg_type\b|version\(\)|current_schema\b)/;

export function describeSql(sql: string): Pick<InterceptedRequest, 'text' | 'normalized' | 'role'> {
  const tidy = (text: string): string => text.replace(/\s+/g, ' ').trim();
  const text = tidy(sql.replace(commentsAndStrings, (match) => (match.endsWith("'") ? match : ' ')));
  const normalized = tidy(sql.replace(commentsAndStrings, (match) => (match.endsWith("'") ? '?' : ' ')))
    .replace(/\$?\b\d+(\.\d+)?\b/g, '?')
    // An ORM makes up names afresh for each statement: of a function's quotes, a cursor or a temporary table.
    .replace(/(?=[a-f]*\d)[\da-f]{8,}/gi, '?')
    .replace(/\?(::\w+)?( ?, ?\?(::\w+)?)+/g, '?')
    .toLowerCase();
  if (queueTables.test(normalized)) return { text, normalized, role: 'queue' };
  return { text, normalized, role: framing.test(normalized) || aboutTheServer.test(normalized) ? 'framing' : 'own' };
}

export const isCommit = (normalized: string): boolean => /^(commit|end)\b[^;]*;?$/.test(normalized);

/** A SELECT's tag does not tell of a write in its WITH, or in a function that somebody has defined. */
export function mayHideWrite(normalized: string, builtInWords: ReadonlySet<string>): boolean {
  if (/\(\s*(insert into|update|delete from|merge into)\b/.test(normalized)) return true;
  return [...normalized.matchAll(/(?<!\bas |[\w"])"?([a-z_]\w*)"? ?\(/g)].some(
    ([, name = '']) => !builtInWords.has(name),
  );
}
