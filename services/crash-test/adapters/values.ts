// What the name of a column, or the look of a value, tells about it.

/** The columns in which workers count their tries and hold their leases. A fault rightly changes them. */
const retryColumns: ReadonlySet<string> = new Set([
  ...['attempt', 'attempts', 'attempt_count', 'attempts_made', 'retries', 'retry_count', 'tries', 'failure_count'],
  ...[
    'last_error',
    'last_error_at',
    'error_message',
    'last_attempt_at',
    'next_attempt_at',
    'next_retry_at',
    'retry_at',
  ],
  ...[
    'locked_at',
    'locked_by',
    'locked_until',
    'claimed_at',
    'claimed_until',
    'leased_at',
    'leased_until',
    'lease_until',
  ],
  ...['lease_expires_at', 'heartbeat_at', 'updated_at', 'duration_ms', 'elapsed_ms', 'latency_ms'],
]);

/** Only a whole name counts, in snake case or camel case. Of a value inside JSON, that is its own name. */
export function isRetryColumn(column: string): boolean {
  const name = column.slice(column.lastIndexOf('.') + 1);
  return retryColumns.has(name.replace(/(?<=[a-z])[A-Z]/g, '_$&').toLowerCase());
}

const timestamp = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d(?:\.\d+)?) ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?$/;

/** The time that a value spells, in milliseconds since 1970. It may be a timestamp, or a count of seconds or milliseconds. */
export function timeOf(value: string | null | undefined): number | undefined {
  const text = value ?? '';
  if (/^[12]\d{9}(\d{3})?(\.\d+)?$/.test(text)) return Math.floor(Number(text) * (Number(text) < 1e10 ? 1_000 : 1));
  const [, day, time, zone = 'Z'] = timestamp.exec(text) ?? [];
  const timeMs = Date.parse(`${day}T${time}${zone.replace('UTC', 'Z').replace(/^.\d\d$/, '$&:00')}`);
  return Number.isNaN(timeMs) ? undefined : timeMs;
}

/** Whether a value plainly comes from a clock or from chance: it holds a time, a UUID or a long run of letters and digits. */
export function looksGenerated(value: string): boolean {
  const holdsTime = /\d{4}-\d\d-\d\d|(?<!\d)[12]\d{9}/.test(value);
  const words = value.slice(0, 1_000).match(/[\w-]{20,}/g) ?? [];
  return holdsTime || words.some((word) => (word.match(/\d[a-z]/gi)?.length ?? 0) >= 2);
}
