export function percentile(values, share) {
  const sorted = Float64Array.from(values).sort();
  return sorted[Math.min(sorted.length - 1, Math.floor(share * sorted.length))];
}

export const median = (values) => percentile(values, 0.5);

export const whole = (value) => Math.round(value).toLocaleString('en-US');

export function printTable(header, rows) {
  console.log(
    ['', ...[header, header.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`), ''].join('\n'),
  );
}
