import type { JSX } from 'preact';
import type { Measurement } from '../../../shared/api/live.ts';
import { formatCount, formatDuration } from '../../../shared/client/figures.ts';
import { type Entry, faultHistory } from '../connection/history.ts';
import { chartedSeconds, measurements } from '../connection/live-network.ts';
import { clockTime } from '../format.ts';

const spanMs = chartedSeconds * 1000;
const maxNamedFaults = 4;

interface Series {
  readonly title: string;
  readonly read: (measurement: Measurement) => number | null;
  readonly format: (value: number) => string;
  /** Each point stands for itself, since there is none while nothing settles. */
  readonly dots?: true;
}

const charted: readonly Series[] = [
  {
    title: 'Transfers accepted',
    read: ({ transfersPerSecond }) => transfersPerSecond,
    format: (value) => `${formatCount(value)}/s`,
  },
  { title: 'Messages waiting', read: ({ backlog }) => backlog, format: formatCount },
  { title: 'Time to settle, sampled', read: ({ settlementMs }) => settlementMs, format: formatDuration, dots: true },
];

export function Charts(): JSX.Element {
  const nowMs = Math.max(measurements.value.at(-1)?.atMs ?? 0, faultHistory.value.at(-1)?.atMs ?? 0);
  const points = measurements.value.filter(({ atMs }) => atMs > nowMs - spanMs);
  const faults = faultHistory.value.filter(({ atMs }) => atMs > nowMs - spanMs);
  return (
    <section class="card charts" aria-labelledby="charts">
      <h2 id="charts">The last two minutes</h2>
      {charted.map((series) => (
        <Chart key={series.title} series={series} points={points} faults={faults} nowMs={nowMs} />
      ))}
      <p class="hint">
        {faults.length === 0 ? 'Dashed lines will mark faults.' : 'Dashed lines mark faults: '}
        {faults.length > maxNamedFaults && '…, '}
        {faults
          .slice(-maxNamedFaults)
          .map(({ text }) => text)
          .join(', ')}
      </p>
    </section>
  );
}

interface ChartProps {
  readonly series: Series;
  readonly points: readonly Measurement[];
  readonly faults: readonly Entry[];
  readonly nowMs: number;
}

function Chart({ series, points, faults, nowMs }: ChartProps): JSX.Element {
  const known = points.flatMap((point) => {
    const value = series.read(point);
    return value === null ? [] : [{ atMs: point.atMs, value }];
  });
  const peak = Math.max(0, ...known.map(({ value }) => value));
  const x = (atMs: number): string => (100 - (100 * (nowMs - atMs)) / spanMs).toFixed(2);
  const y = (value: number): string => (100 - (90 * value) / (peak || 1)).toFixed(2);
  const corners = known.map(({ atMs, value }) => `${x(atMs)} ${y(value)}`);
  const [first, last] = [known[0], known.at(-1)];
  return (
    <figure>
      <figcaption>
        <span>{series.title}</span>
        {last && <small>peak {series.format(peak)}</small>}
        <b>{last ? series.format(last.value) : '–'}</b>
      </figcaption>
      <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label={`Chart of ${series.title}`}>
        {series.dots && <path class="dots" d={corners.map((corner) => `M${corner}h0`).join('')} />}
        {!series.dots && first && last && (
          <>
            <path class="area" d={`M${x(first.atMs)} 100L${corners.join('L')}V100z`} />
            <path class="line" d={`M${corners.join('L')}`} />
          </>
        )}
        {faults.map(({ id, atMs, text }) => (
          <path key={id} class="fault" d={`M${x(atMs)} 0V100`}>
            <title>{`${clockTime(atMs)} ${text}`}</title>
          </path>
        ))}
      </svg>
    </figure>
  );
}
