import { type Milestone, type Reached, rarePaths } from '../../../shared/sim/coverage.ts';
import { explain, narrate } from '../../../shared/sim/explain.ts';
import { allFaultKinds } from '../../../shared/sim/random-faults.ts';
import { simulate } from '../../../shared/sim/simulate.ts';
import { failUnless } from '../exit-status.ts';
import { printResult } from '../output/print.ts';
import { ProgressLine, progressBar } from '../output/progress.ts';
import { table } from '../output/table.ts';
import { colour, formatCount, formatDuration, plural } from '../output/text.ts';
import type { RunSettings } from './batch.ts';
import type { TraceOptions } from './options.ts';
import { loadProgram } from './program.ts';
import { describeFiles, describeTrace, writeTrace } from './report.ts';
import { runSeeds } from './run-seeds.ts';

export interface SimOptions extends TraceOptions, Pick<RunSettings, 'transfers' | 'faults'> {
  readonly seed: number;
  readonly runs: number;
  readonly jobs: number;
  readonly config?: string;
  readonly trace?: boolean;
  readonly replay?: string;
}

const maxSeedsShown = 10;

export async function runSim(options: SimOptions): Promise<void> {
  const { seed, runs, transfers, faults, handlers, config } = options;
  const program = await loadProgram(handlers);
  const network =
    config === undefined
      ? undefined
      : await (await import('../../../shared/input/network-file.ts')).readNetworkFile(config);
  const settings = { transfers, faults, handlers, network };

  const progress = new ProgressLine();
  const startedAtMs = performance.now();
  const tally = await runSeeds(program, { settings, firstSeed: seed, runs }, options.jobs, (sofar) => {
    const leftMs = ((performance.now() - startedAtMs) / sofar.runs) * (runs - sofar.runs);
    const counts = `${formatCount(sofar.runs)} of ${plural(runs, 'run')}, ${formatCount(sofar.failedSeeds.length)} failed`;
    progress.update(`${progressBar(sofar.runs, runs)}  ${counts}, ${formatDuration(leftMs)} left`);
  });
  const wallMs = Math.round(performance.now() - startedAtMs);
  progress.clear();

  const { events, simulatedMs, failedSeeds, reached } = tally;
  const ok = failedSeeds.length === 0;
  const tracedSeed = failedSeeds[0] ?? seed;
  const traced =
    ok && !options.trace ? undefined : simulate(program, { ...settings, seed: tracedSeed, keepMoves: true });
  const [failure] = traced?.failures ?? [];
  const trace = traced && (failure ? explain(program, failure) : narrate(program, traced.world.script));
  const report = trace && (await writeTrace(trace, `seed-${tracedSeed}`, options));

  const traceHash = tally.hash.toString(16).padStart(16, '0');
  const result = {
    ok,
    events,
    simulatedMs,
    wallMs,
    traceHash,
    seed,
    runs,
    transfers,
    failedSeeds,
    reached,
    trace: report,
  };
  printResult(options, result, () => {
    const seeds = runs === 1 ? `Seed ${seed}` : `Seeds ${seed} to ${seed + runs - 1}`;
    const size = `${plural(transfers, 'transfer')}${runs > 1 ? ' each' : ''}, ${plural(events, 'event')}`;
    return [
      `${seeds}: ${size}, ${formatDuration(simulatedMs)} simulated in ${formatDuration(wallMs)}. Trace hash ${traceHash}.`,
      ...(ok ? [describeReached(reached), colour.green('Every guarantee held, and everything settled.')] : []),
      ...(!ok && trace ? [describeFailedSeeds(failedSeeds, runs), describeTrace(trace)] : []),
      ...(report ? [describeFiles(report)] : []),
    ].join('\n\n');
  });
  failUnless(ok);
}

function describeFailedSeeds(seeds: readonly number[], runs: number): string {
  const shown = [...seeds.slice(0, maxSeedsShown), ...(seeds.length > maxSeedsShown ? ['...'] : [])].join(', ');
  const count = runs > 1 ? `${formatCount(seeds.length)} of ${formatCount(runs)} failed: ${shown}. ` : '';
  return `${count}This is the shortest run found that fails as seed ${seeds[0]} does.`;
}

/** A table of how often each fault, and each rarely taken code path, occurred. The paths fill two columns. */
function describeReached(reached: Reached): string {
  const half = Math.ceil(rarePaths.length / 2);
  const cells = (name: Milestone | undefined): (string | number)[] =>
    name ? [reached[name] > 0 ? name : colour.yellow(name), reached[name]] : ['', ''];
  return table(
    ['Fault', 'Times', '  Path', 'Times', '  Path', 'Times'],
    rarePaths.slice(0, half).map((path, row) => {
      const [first, second] = [path, rarePaths[half + row]]
        .map(cells)
        .map(([name, times = '']) => [`  ${name}`, times]);
      return [...cells(allFaultKinds[row]), ...(first ?? []), ...(second ?? [])];
    }),
  );
}
