import { availableParallelism } from 'node:os';
import { startReaper } from '../../shared/host/processes/reaper.ts';
import { openSandboxes } from '../../shared/host/sandbox/open-sandboxes.ts';
import { NoSandbox, type Sandboxes } from '../../shared/host/sandbox/sandbox.ts';
import { unconfined } from '../../shared/host/sandbox/shared-network.ts';
import type { ServerBackend } from '../../shared/host/servers/test-servers.ts';
import { UsageError } from '../../shared/model/errors.ts';
import { startStores } from './adapters/stores.ts';
import type { CheckedCrashTest, CrashFault, CrashTest } from './definition/definition.ts';
import { checkCrashTest, readCrashTestFile } from './definition/read-definition.ts';
import { type BlockedAddress, blockedIn, pathsIn, variablesNear } from './engine/fixture/blocked-addresses.ts';
import { CommandError, CommandRunner, type Wrap } from './engine/fixture/commands.ts';
import { Fixture } from './engine/fixture/fixture.ts';
import { type InjectionPoint, readPoints } from './engine/run/injection-point.ts';
import { run } from './engine/run/run.ts';
import { timeoutOf } from './engine/run/run-end.ts';
import type { RunRecord } from './engine/run/run-plan.ts';
import { Baseline, type Play } from './engine/search/baseline.ts';
import { FaultSearch, type Skipped, type Where } from './engine/search/search.ts';
import type { CrashFailure } from './report/failure.ts';

export interface CrashTestOptions {
  /** Default: the machine's own servers, else containers, else the embedded database. */
  readonly backend?: ServerBackend | undefined;
  /** In place of the test's own. */
  readonly faults?: readonly CrashFault[] | undefined;
  /** Chooses the moments to try. `at` is the step, for a fault that lands at one. The others do not count as skipped. */
  readonly where?: Where | undefined;
  /** After a failure, goes on to find one of each kind of fault. */
  readonly all?: boolean | undefined;
  /** The `run` of a failure. Only that run is made. */
  readonly replay?: string | undefined;
  /** How many runs go on at once. Default: two for each core, and at most eight. */
  readonly parallel?: number | undefined;
  /** No run with a fault starts once there have been this many runs. */
  readonly maxRuns?: number | undefined;
  /** Also kills between a queue's taking a message and its noting that it has. */
  readonly insideQueue?: boolean | undefined;
  /** Runs the commands with no sandbox, so that they can reach whatever their user can. */
  readonly unconfined?: boolean | undefined;
  /** Changes how each command is started, inside its sandbox. */
  readonly wrap?: Wrap | undefined;
  /** The workers' database role owns its databases, and has no other rights. The embedded database has no roles. */
  readonly unprivileged?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
  readonly onProgress?: ((done: number, total: number) => void) | undefined;
}

export interface CrashTestResult {
  /** It is undecided if no run failed, but an effect may have gone unseen. */
  readonly verdict: 'passed' | 'failed' | 'undecided';
  /** The verdict is `passed`. */
  readonly ok: boolean;
  /** What the commands tried to reach besides the test's own servers. */
  readonly blocked: readonly BlockedAddress[];
  /** Every kind of fault that the test asks for was tried at every step. */
  readonly complete: boolean;
  /** With faults or without. */
  readonly runs: number;
  readonly failures: readonly CrashFailure[];
  readonly skipped: readonly Skipped[];
  /** How many steps a clean run takes. */
  readonly steps: number;
  /** How many moments were tried, by fault. */
  readonly tried: Partial<Record<CrashFault, number>>;
  /** For the default verdict: where the work shows, and what is not compared. */
  readonly compared: readonly string[];
  readonly leftOut: readonly string[];
  readonly notes: readonly string[];
  readonly backend: ServerBackend;
  readonly durationMs: number;
}

/** How long a clean run is watched, at the least, for effects that come late. */
const watchMs = 3_000;

/**
 * Runs somebody's worker again and again, with one fault at each of its steps, and says whether work was lost or done
 * twice. Takes a test, or the path of its file. Throws a `UsageError` if the test cannot be run at all.
 */
export async function crashTest(input: CrashTest | string, options: CrashTestOptions = {}): Promise<CrashTestResult> {
  const test = typeof input === 'string' ? await readCrashTestFile(input) : checkCrashTest(input);
  if (process.platform === 'win32')
    throw new UsageError('The crash tester needs a POSIX shell and process groups. Run it in WSL.');
  const sandboxes = options.unconfined ? unconfined : await sandboxesFor(test);
  return runCheckedTest(test, sandboxes, options).finally(() => sandboxes.close());
}

function sandboxesFor(test: CheckedCrashTest): Promise<Sandboxes> {
  const paths = [test.folder, ...pathsIn(variablesNear(test))];
  return openSandboxes({ recordsAttempts: true, paths }).catch((error) => {
    if (!(error instanceof NoSandbox)) throw error;
    throw new NoSandbox(
      `${error.message} Without one, a worker or its setup could reach your real databases, so nothing was run. ` +
        'If nothing that matters can be reached from this machine, give --unconfined.',
    );
  });
}

export async function runCheckedTest(
  given: CheckedCrashTest,
  sandboxes: Sandboxes,
  options: CrashTestOptions = {},
): Promise<CrashTestResult> {
  const test = { ...given, faults: options.faults ?? given.faults };
  return runOnNewServers(test, sandboxes, options).catch((error) => {
    // Where commands share the machine's ports, a worker that picks a port of its own can run only once at a time.
    const clashes = error instanceof CommandError && /EADDRINUSE|address already in use/i.test(error.message);
    if (!clashes || options.parallel === 1) throw error;
    return runOnNewServers(test, sandboxes, { ...options, parallel: 1 });
  });
}

async function runOnNewServers(
  test: CheckedCrashTest,
  sandboxes: Sandboxes,
  options: CrashTestOptions,
): Promise<CrashTestResult> {
  const startMs = performance.now();
  const replay = options.replay === undefined ? undefined : readPoints(options.replay, test.work.length);
  const { parallel = Math.min(8, 2 * availableParallelism()), unprivileged = false } = options;
  const over = new AbortController();
  const signal = AbortSignal.any([over.signal, ...(options.signal ? [options.signal] : [])]);
  const commands = new CommandRunner(test.folder, await startReaper(), sandboxes, options.wrap);
  // The extra slot is for the clean run that is watched while the search goes on.
  const slots = parallel === 1 ? 1 : parallel + 1;
  const stores = await startStores(test, { slots, backend: options.backend, unprivileged });
  const fixture = new Fixture(test, stores, commands, signal);
  const runs: Promise<RunRecord>[] = [];
  const play: Play = (plan) => {
    const record = run(fixture, plan);
    runs.push(record);
    return record;
  };
  const isBlocked = async (): Promise<boolean> => (await blockedIn(sandboxes, test)).some(({ wasSeen }) => wasSeen);
  const search = async (): Promise<SearchSummary> => {
    await fixture.prepare();
    const firstRun = await Baseline.firstRun(fixture, play);
    // A worker that lacks one of its servers is not the worker that its owner runs, so faults would tell nothing.
    if (await isBlocked()) return nothingTried(test, []);
    return searchWhileWatching(firstRun, fixture, play, { ...options, parallel, replay, runs: () => runs.length });
  };
  try {
    const found = await search().catch(async (error) => {
      if (!(error instanceof CommandError && (await isBlocked()))) throw error;
      return nothingTried(test, [error.reason]);
    });
    const blocked = await blockedIn(sandboxes, test);
    const verdict = found.failures.length > 0 ? 'failed' : blocked.length > 0 ? 'undecided' : 'passed';
    return {
      verdict,
      ok: verdict === 'passed',
      blocked,
      ...found,
      runs: runs.length,
      backend: stores.backend,
      durationMs: Math.round(performance.now() - startMs),
    };
  } finally {
    over.abort();
    await Promise.allSettled(runs);
    commands.close();
    await stores.close();
  }
}

function nothingTried({ faults }: CheckedCrashTest, notes: readonly string[]): SearchSummary {
  const skipped = faults.map((fault) => ({
    fault,
    cause: 'blocked' as const,
    reason: 'an address was blocked before any fault',
  }));
  return { complete: false, failures: [], skipped, steps: 0, tried: {}, compared: [], leftOut: [], notes };
}

type SearchSummary = Omit<CrashTestResult, 'verdict' | 'ok' | 'blocked' | 'runs' | 'backend' | 'durationMs'>;

interface Settings extends Omit<CrashTestOptions, 'replay'> {
  readonly parallel: number;
  readonly replay: InjectionPoint[] | undefined;
  runs(): number;
}

/**
 * Nothing says when a clean run is over: a relay may poll only every few seconds. So the search starts from runs that
 * were watched briefly, while one more is watched for long. If that one does more, the search starts again from it.
 */
async function searchWhileWatching(
  firstRun: RunRecord,
  fixture: Fixture,
  play: Play,
  settings: Settings,
): Promise<SearchSummary> {
  const {
    all = false,
    insideQueue = false,
    maxRuns = Number.POSITIVE_INFINITY,
    replay,
    onProgress = () => {},
  } = settings;
  const { test } = fixture;
  let searching = fixture.stores.slots > 1;
  let outdated = false;
  const mustStop = (): string | undefined =>
    outdated || settings.runs() >= maxRuns ? `at most ${maxRuns} runs were allowed` : undefined;
  const searchFrom = async (baseline: Baseline): Promise<SearchSummary> => {
    const slots = Math.min(settings.parallel, fixture.stores.slots);
    const search = new FaultSearch({
      fixture,
      baseline,
      play,
      slots,
      all,
      insideQueue,
      replay,
      where: settings.where ?? (() => true),
      mustStop,
      onProgress,
    });
    await search.run();
    return summarize(search, baseline, test);
  };

  const leastMs = test.timeoutMs ? Math.max(test.timeoutMs / 2, Math.min(test.timeoutMs, watchMs)) : watchMs;
  const mostMs = timeoutOf(test);
  const watching = Baseline.firstRun(fixture, play, (noProgressMs) => noProgressMs < (searching ? mostMs : leastMs));
  const brief = Baseline.after(firstRun, fixture, play);
  const [found, watched] = await Promise.all([
    brief.then(searchFrom).finally(() => {
      searching = false;
    }),
    watching.then(async (record) => {
      outdated = (await brief).isCutShortBeside(record);
      return record;
    }),
  ]);
  if (!outdated) return found;
  outdated = false;
  return searchFrom(await Baseline.after(watched, fixture, play));
}

function summarize(
  { failures, skipped, tried, notes }: FaultSearch,
  baseline: Baseline,
  test: CheckedCrashTest,
): SearchSummary {
  const { comparison, steps, dependsOnOrder } = baseline;
  const orderNote =
    'The end depends on the order of the work, and any order is accepted. If only one is right, say so with expect.';
  return {
    complete: skipped.length === 0,
    failures,
    skipped,
    steps: steps.length,
    tried,
    compared: test.expect ? [] : comparison.changed,
    leftOut: test.expect ? [] : [...comparison.leftOut, ...test.ignore],
    notes: [...notes, ...(dependsOnOrder ? [orderNote] : [])],
  };
}
