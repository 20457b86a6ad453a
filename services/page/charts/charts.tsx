import type { JSX } from 'preact';
import type { Measurement } from '../../../shared/api/live.ts';
import { chartedSeconds } from '../../../shared/live/recap.ts';
import { formatCount, formatDuration } from '../../../shared/report/figures.ts';
import { measurements } from '../connection/live-state.ts';
import { clockTime } from '../format.ts';

const spanMs = chartedSeconds * 1000;
const maxNamedFaults = 4;
/** Nothing is measured while no page is in view. A line across that time would be made up. */
const gapAfterMs = 3_500;

interface Series {
  readonly title: string;
  readonly read: (measurement: Measurement) => number | null;
  readonly format: (value: number) => string;
  /** Draws separate dots and no line, because there is no value for a second in which nothing settled. */
  readonly dots?: true;
}

const charted: readonly Series[] = [
  {
    title: 'Transfers accepted',
    read: ({ transfersPerSecond }) => transfersPerSecond,
    format: (value) => `${value < 10 ? Number(value.toFixed(1)) : formatCount(value)}/s`,
  },
  { title: 'Messages waiting', read: ({ backlog }) => backlog, format: formatCount },
  { title: 'Time to settle, sampled', read: ({ settlementMs }) => settlementMs, format: formatDuration, dots: true },
];

export function Charts(): JSX.Element {
  const nowMs = measurements.value.at(-1)?.atMs ?? 0;
  const points = measurements.value.filter(({ atMs }) => atMs > nowMs - spanMs);
  const faults = points.flatMap((point) => point.faults);
  return (
    <section class="card charts" aria-labelledby="charts">
      <h2 id="charts">The last two minutes</h2>
      {charted.map((series) => (
        <Chart key={series.title} series={series} points={points} nowMs={nowMs} />
      ))}
      <p class="hint">
        {faults.length === 0 ? 'Dashed lines will mark faults.' : 'Dashed lines mark faults: '}
        {faults.length > maxNamedFaults && '…, '}
        {faults.slice(-maxNamedFaults).join(', ')}
      </p>
    </section>
  );
}

interface ChartProps {
  readonly series: Series;
  readonly points: readonly Measurement[];
  readonly nowMs: number;
}

function Chart({ series, points, nowMs }: ChartProps): JSX.Element {
  const known = points.flatMap((point) => {
    const value = series.read(point);
    return value === null ? [] : [{ atMs: point.atMs, value }];
  });
  const peak = Math.max(0, ...known.map(({ value }) => value));
  const x = (atMs: number): string => (100 - (100 * (nowMs - atMs)) / spanMs).toFixed(2);
  const y = (value: number): string => (100 - (90 * value) / (peak || 1)).toFixed(2);
  const corner = ({ atMs, value }: (typeof known)[number]): string => `${x(atMs)} ${y(value)}`;
  const stretches: (typeof known)[] = [];
  for (const [index, point] of known.entries()) {
    if (point.atMs - (known[index - 1]?.atMs ?? 0) > gapAfterMs) stretches.push([]);
    stretches.at(-1)?.push(point);
  }
  const line = (stretch: typeof known): string => `M${stretch.map(corner).join('L')}`;
  const area = (stretch: typeof known): string => `${line(stretch)}V100H${x(stretch[0]?.atMs ?? 0)}z`;
  const last = known.at(-1);
  return (
    <figure>
      <figcaption>
        <span>{series.title}</span>
        {last && <small>peak {series.format(peak)}</small>}
        <b>{last ? series.format(last.value) : '–'}</b>
      </figcaption>
      <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label={`Chart of ${series.title}`}>
        {series.dots && <path class="dots" d={known.map((point) => `M${corner(point)}h0`).join('')} />}
        {!series.dots && <path class="area" d={stretches.map(area).join('')} />}
        {!series.dots && <path class="line" d={stretches.map(line).join('')} />}
        {points
          .filter(({ faults }) => faults.length > 0)
          .map(({ atMs, faults }) => (
            <path key={atMs} class="fault" d={`M${x(atMs)} 0V100`}>
              <title>{`${clockTime(atMs)} ${faults.join(', ')}`}</title>
            </path>
          ))}
      </svg>
    </figure>
  );
}
