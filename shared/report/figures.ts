// Counts and times for people to read, the same on the page and in the terminal.

/** `1234567` as `1,234,567`. */
export function formatCount(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** `1 kill`, `2 kills`. */
export function plural(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

export function formatDuration(durationMs: number): string {
  if (durationMs < 1_000) return `${Math.round(durationMs)} ms`;
  if (durationMs < 120_000) return `${(durationMs / 1_000).toFixed(1)} s`;
  if (durationMs < 7_200_000) return `${Math.round(durationMs / 60_000)} min`;
  return `${Math.round(durationMs / 3_600_000)} h`;
}

export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 3)}...` : text;
}

/** `"-1234.50"` as `−$1,234.50`. It stays text throughout, so no balance is too large to be exact. */
export function dollars(amount: string): string {
  const digits = amount.replace('-', '').replace(/\B(?=(\d{3})+\.)/g, ',');
  return `${amount.startsWith('-') ? '−' : ''}$${digits}`;
}
