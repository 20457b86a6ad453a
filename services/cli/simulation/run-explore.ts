import { getHeapStatistics } from 'node:v8';
import { explain } from '../../../shared/sim/explain.ts';
import { allowances, type Bounds, completeBounds } from '../../../shared/sim/explorer/bounds.ts';
import { explore } from '../../../shared/sim/explorer/explore.ts';
import { type Preset, type PresetName, presets, repeatCalls } from '../../../shared/sim/explorer/presets.ts';
import { describeCall } from '../../../shared/sim/tracing/wording.ts';
import { failUnless } from '../exit-status.ts';
import { print, printResult } from '../output/print.ts';
import { ProgressLine } from '../output/progress.ts';
import { colour, formatCount, formatDuration, plural } from '../output/text.ts';
import type { TraceOptions } from './options.ts';
import { loadProgram } from './program.ts';
import { describeFiles, describeTrace, writeTrace } from './report.ts';

export interface ExploreOptions extends TraceOptions, Partial<Bounds> {
  readonly transfers?: number;
  readonly maxStates: number;
}

/** When this share of the heap is in use, the search stops and reports, so that it does not run out of memory. */
const maxHeapShare = 0.8;

export async function runExplore(name: PresetName, options: ExploreOptions): Promise<void> {
  const program = await loadProgram(options.handlers);
  const preset: Preset = presets[name];
  const calls = options.transfers ? repeatCalls(preset.calls, options.transfers) : preset.calls;
  const bounds = chooseBounds(preset, options);
  if (!options.json) {
    print(`Exploring ${colour.bold(name)}: ${preset.about}.`);
    print(`Calls:   ${calls.map(describeCall).join('; ')}`);
    print(`Bounds:  ${describeBounds(bounds)}\n`);
  }

  const progress = new ProgressLine();
  const startedAtMs = performance.now();
  const { ok, states, complete, faultsCovered, failures } = explore(program, {
    ...preset,
    calls,
    bounds,
    maxStates: options.maxStates,
    moduleState: options.handlers !== undefined,
    onProgress: (count, faults) => {
      progress.update(`${plural(count, 'state')}; now the runs with ${plural(faults, 'fault')}`);
      const heap = getHeapStatistics();
      return heap.used_heap_size < heap.heap_size_limit * maxHeapShare;
    },
  });
  const wallMs = Math.round(performance.now() - startedAtMs);
  progress.clear();

  const trace = failures[0] && explain(program, failures[0]);
  const report = trace && (await writeTrace(trace, `explore-${name}`, options));
  const transfers = calls.filter(({ type }) => type !== 'register').length;
  const result = {
    ok,
    states,
    complete,
    wallMs,
    preset: name,
    bounds: { transfers, ...bounds },
    faultsCovered,
    trace: report,
  };
  printResult(options, result, () => {
    const size = `${plural(states, 'distinct state')} in ${formatDuration(wallMs)}`;
    if (trace && report)
      return [`Stopped at a failure, after ${size}.`, describeTrace(trace), describeFiles(report)].join('\n\n');
    if (complete)
      return `Finished: ${size}.\n${colour.green('Every guarantee held in every run within these bounds.')}`;
    const cause =
      states >= options.maxStates ? `--max-states is ${formatCount(options.maxStates)}` : 'memory ran short';
    const covered = faultsCovered < 0 ? '' : ` Every run with up to ${plural(faultsCovered, 'fault')} was covered.`;
    return `${colour.yellow('Not finished')}, since ${cause}: ${size}.\nNo guarantee broke in those.${covered}`;
  });
  failUnless(ok);
}

function chooseBounds({ bounds }: Preset, options: Partial<Bounds>): Bounds {
  const each = Object.fromEntries(allowances.map((name) => [name, options[name] ?? bounds[name]]));
  // If the user raised one bound, the preset's limit on the total number of faults is raised too, so that the new bound
  // has an effect.
  const faults = bounds.faults && Math.max(bounds.faults, ...allowances.map((name) => options[name] ?? 0));
  return completeBounds({ ...each, faults: options.faults ?? faults });
}

function describeBounds({ crashes, misdeliveries, databaseFaults, earlyTimers, preemptions, faults }: Bounds): string {
  const each = [
    plural(crashes, 'crash', 'crashes'),
    plural(misdeliveries, 'misdelivery', 'misdeliveries'),
    plural(databaseFaults, 'database fault'),
    plural(earlyTimers, 'early timer'),
    plural(preemptions, 'preemption'),
  ];
  return `${each.join(', ')}; ${faults} in all in one run`;
}
