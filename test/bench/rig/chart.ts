import { whole } from './figures.ts';

const [width, labelWidth, barSpace, rowHeight, top] = [860, 330, 400, 34, 52];

/** A bar for each `{ name, perSecond, ours }`, on one linear scale. */
export function barChart(rows) {
  const fastest = Math.max(...rows.map((row) => row.perSecond));
  const height = top + rows.length * rowHeight + 12;
  const bars = rows.map(({ name, perSecond, ours }, index) => {
    const [y, length] = [top + index * rowHeight, Math.max(2, Math.round((perSecond / fastest) * barSpace))];
    return `  <text x="${labelWidth - 12}" y="${y + 17}" text-anchor="end">${name}</text>
  <rect x="${labelWidth}" y="${y}" width="${length}" height="24" rx="3" fill="${ours ? '#1d6f62' : '#98a2ad'}"/>
  <text x="${labelWidth + length + 8}" y="${y + 17}">${whole(perSecond)}</text>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="system-ui, sans-serif" font-size="14" fill="#1c232b">
  <title>Settled transfers a second</title>
  <rect width="${width}" height="${height}" rx="8" fill="#fff"/>
  <text x="20" y="32" font-size="17" font-weight="600">Settled transfers a second, every commit durable</text>
${bars.join('\n')}
</svg>
`;
}
