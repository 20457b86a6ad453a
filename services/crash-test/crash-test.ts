import { availableParallelism } from 'node:os';
import { startReaper } from '../../shared/host/processes/reaper.ts';
import { openSandboxes } from '../../shared/host/sandbox/open-sandboxes.ts';
import { NoSandbox, type Sandboxes } from '../../shared/host/sandbox/sandbox.ts';
import { unconfined } from '../../shared/host/sandbox/shared-network.ts';
import type { ServerBackend } from '../../shared/host/servers/test-servers.ts';
import { UsageError } from '../../shared/model/errors.ts';
import { hostsOf } from './adapters/http/outside-services.ts';
import { startStores } from './adapters/stores.ts';
import type { CheckedCrashTest, CrashFault, CrashTest } from './definition/definition.ts';
import { matchesWildcard } from './definition/patterns.ts';
import { checkCrashTest, readCrashTestFile } from './definition/read-definition.ts';
import { type BlockedAddress, blockedIn, pathsIn, variablesNear } from './engine/fixture/blocked-addresses.ts';
import { CommandError, CommandRunner, type Wrap } from './engine/fixture/commands.ts';
import { Fixture } from './engine/fixture/fixture.ts';
import { type Replay, readReplay } from './engine/run/injection-point.ts';
import { run } from './engine/run/run.ts';
import { timeoutOf } from './engine/run/run-end.ts';
import type { RunRecord } from './engine/run/run-plan.ts';
import { StepProfile, slowestTimerMs } from './engine/run/step-profile.ts';
import { Baseline } from './engine/search/baseline.ts';
import { BugInCleanRun, firstCleanRun, type Play } from './engine/search/clean-runs.ts';
import { FaultSearch, type Skipped, type Where } from './engine/search/search.ts';
import { type CrashFailure, describeFailure } from './report/failure.ts';
import { type OpenQuestion, openQuestionsOf } from './report/open-questions.ts';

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
  /** How many runs go on at once. Default: two for each core, up to eight. A worker that mostly waits gets eight. */
  readonly parallel?: number | undefined;
  /** No run with a fault starts once there have been this many runs. */
  readonly maxRuns?: number | undefined;
  /** The search stops after this many seconds, and the verdict is then undecided. Default: 900. */
  readonly maxTime?: number | undefined;
  /** Also kills between a queue's taking a message and its noting that it has. */
  readonly insideQueue?: boolean | undefined;
  /** Runs the commands with no sandbox, so that they can reach whatever their user can. */
  readonly unconfined?: boolean | undefined;
  /** Changes how each command is started, inside its sandbox. */
  readonly wrap?: Wrap | undefined;
  /** The workers' database role owns its databases, and has no other rights. The embedded database has no roles. */
  readonly unprivileged?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
  /** `hasBegunAgain` says that the count went back to 0, because a clean run that was watched for longer did more. */
  readonly onProgress?: ((done: number, total: number, hasBegunAgain: boolean) => void) | undefined;
}

export interface CrashTestResult {
  /** It is undecided if no run failed, but something was not tried or not compared. */
  readonly verdict: 'passed' | 'failed' | 'undecided';
  /** The verdict is `passed`. */
  readonly ok: boolean;
  /** Why the verdict is undecided, and what would decide it. It is empty for the other verdicts. */
  readonly open: readonly OpenQuestion[];
  /** What the commands tried to reach besides the test's own servers. */
  readonly blocked: readonly BlockedAddress[];
  /** Every kind of fault that the test asks for was tried at every step. */
  readonly complete: boolean;
  /** With faults or without. */
  readonly runs: number;
  readonly failures: readonly CrashFailure[];
  /** The failures that the test lists under `accept`, and the entries of that list which matched no failure. */
  readonly accepted: readonly CrashFailure[];
  readonly noLongerFailing: readonly string[];
  /** The outside services that got a call twice, as their `repeats` allows. */
  readonly repeated: readonly string[];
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

/** How long a clean run is watched for effects that come late: at the least, and before a test may pass. */
const watchMs = { least: 3_000, beforePass: 6_000 };
const defaultMaxSeconds = 900;
const mostParallel = 8;
/** A worker that pauses this long between two steps, as a slow poller does, leaves the cores free for more runs. */
const longPauseMs = 2_000;

/**
 * Runs somebody's worker again and again, with one fault at each of its steps, and says whether work was lost or done
 * twice. Takes a test, or the path of its file. Throws a `UsageError` if the test cannot be run at all.
 */
export async function crashTest(input: CrashTest | string, options: CrashTestOptions = {}): Promise<CrashTestResult> {
  return withSandboxes(input, options, (test, sandboxes) => runCheckedTest(test, sandboxes, options));
}

/** Reads a test, and opens the sandboxes in which its commands will run. */
export async function withSandboxes<Result>(
  input: CrashTest | string,
  options: CrashTestOptions,
  use: (test: CheckedCrashTest, sandboxes: Sandboxes) => Promise<Result>,
): Promise<Result> {
  const test = typeof input === 'string' ? await readCrashTestFile(input) : checkCrashTest(input);
  if (process.platform === 'win32')
    throw new UsageError('The crash tester needs a POSIX shell and process groups. Run it in WSL.');
  const sandboxes = options.unconfined ? unconfined : await sandboxesFor(test);
  try {
    const [host] = hostsOf(test.outside);
    if (host && !sandboxes.hasOwnPorts) {
      throw new UsageError(
        `Only the Linux sandbox can lead ${host} to a stand-in, so nothing was run. Have the worker take that address from a variable, and list the variable under outside.`,
      );
    }
    return await use(test, sandboxes);
  } finally {
    await sandboxes.close();
  }
}

/** Starts a test's servers. Afterwards it ends every run, process and server. */
export async function withFixture<Result>(
  test: CheckedCrashTest,
  sandboxes: Sandboxes,
  { slots, backend, unprivileged = false, wrap, signal }: CrashTestOptions & { readonly slots: number },
  use: (fixture: Fixture, play: Play) => Promise<Result>,
): Promise<Result> {
  const over = new AbortController();
  const commands = new CommandRunner(test.folder, await startReaper(), sandboxes, wrap);
  const stores = await startStores(test, { slots, backend, unprivileged });
  const fixture = new Fixture(test, stores, commands, AbortSignal.any([over.signal, ...(signal ? [signal] : [])]));
  const underWay = new Set<Promise<RunRecord>>();
  const play: Play = (plan) => {
    const record = run(fixture, plan);
    underWay.add(record);
    return record.finally(() => underWay.delete(record));
  };
  try {
    return await use(fixture, play);
  } finally {
    over.abort();
    await Promise.allSettled(underWay);
    commands.close();
    await stores.close();
  }
}

function sandboxesFor(test: CheckedCrashTest): Promise<Sandboxes> {
  const paths = [test.folder, ...pathsIn(variablesNear(test))];
  return openSandboxes({ recordsAttempts: true, paths, hosts: hostsOf(test.outside) }).catch((error) => {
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
  if (Object.keys(test.ports).length > 0 && !sandboxes.hasOwnPorts)
    return runOnNewServers(test, sandboxes, { ...options, parallel: 1 });
  return runOnNewServers(test, sandboxes, options).catch((error) => {
    // Where commands share the machine's ports, a worker that picks a port of its own can run only once at a time.
    const clashes = error instanceof CommandError && /EADDRINUSE|address already in use/i.test(error.message);
    if (!clashes || sandboxes.hasOwnPorts || options.parallel === 1) throw error;
    return runOnNewServers(test, sandboxes, { ...options, parallel: 1 });
  });
}

function runOnNewServers(
  test: CheckedCrashTest,
  sandboxes: Sandboxes,
  options: CrashTestOptions,
): Promise<CrashTestResult> {
  const startMs = performance.now();
  const replay = options.replay === undefined ? undefined : readReplay(options.replay, test.work.length);
  const { parallel = mostParallel, maxTime = defaultMaxSeconds } = options;
  const timeIsUp = AbortSignal.timeout(maxTime * 1_000);
  const outOfTime = `the test may take only ${maxTime} s`;
  const isBlocked = async (): Promise<boolean> => (await blockedIn(sandboxes, test)).some(({ wasSeen }) => wasSeen);
  // The extra slot is for the clean run that is watched while the search goes on.
  const slots = parallel === 1 ? 1 : parallel + 1;

  return withFixture(test, sandboxes, { ...options, slots }, async (fixture, playOne) => {
    let runs = 0;
    const play: Play = (plan) => {
      runs++;
      return playOne({ signal: timeIsUp, ...plan });
    };
    const { maxRuns = Number.POSITIVE_INFINITY } = options;
    const mustStop = (): string | undefined =>
      timeIsUp.aborted ? outOfTime : runs >= maxRuns ? `at most ${maxRuns} runs were allowed` : undefined;
    const search = async (): Promise<SearchSummary> => {
      await fixture.prepare();
      // The first run goes alone, since a worker with no sandbox may be at work on a real database.
      const firstRun = await firstCleanRun(fixture, play);
      // A worker that lacks one of its servers is not the worker that its owner runs, so faults would tell nothing.
      if (await isBlocked()) return nothingTried(test, 'blocked', 'an address was blocked before any fault');
      return searchWhileWatching(firstRun, fixture, play, { ...options, replay, timeIsUp, mustStop });
    };
    const found = await search().catch(async (error): Promise<SearchSummary> => {
      if (error instanceof BugInCleanRun) return afterBugInCleanRun(error.record, test);
      if (error === timeIsUp.reason) {
        const open = [
          {
            reason: `The runs with no fault did not all end, as ${outOfTime}.`,
            decide: 'Raise --max-time, or give less work.',
          },
        ];
        return { ...nothingTried(test, 'stopped', outOfTime), open };
      }
      if (!(error instanceof CommandError && (await isBlocked()))) throw error;
      return { ...nothingTried(test, 'blocked', 'an address was blocked before any fault'), notes: [error.reason] };
    });

    const blocked = await blockedIn(sandboxes, test);
    const open =
      found.failures.length > 0 ? [] : [...blocked.map(({ reason, decide }) => ({ reason, decide })), ...found.open];
    const verdict = found.failures.length > 0 ? 'failed' : open.length > 0 ? 'undecided' : 'passed';
    const durationMs = Math.round(performance.now() - startMs);
    return {
      verdict,
      ok: verdict === 'passed',
      ...found,
      open,
      blocked,
      runs,
      backend: fixture.stores.backend,
      durationMs,
    };
  });
}

type SearchSummary = Omit<CrashTestResult, 'verdict' | 'ok' | 'blocked' | 'runs' | 'backend' | 'durationMs'>;

function nothingTried({ faults }: CheckedCrashTest, cause: Skipped['cause'], reason: string): SearchSummary {
  const skipped = faults.map((fault) => ({ fault, cause, reason }));
  const nothing = { failures: [], accepted: [], noLongerFailing: [], open: [], compared: [], leftOut: [], notes: [] };
  return { ...nothing, repeated: [], complete: false, skipped, steps: 0, tried: {} };
}

function afterBugInCleanRun(record: RunRecord, test: CheckedCrashTest): SearchSummary {
  const failure = describeFailure(record, test, new StepProfile(record.steps, record.restAtMs));
  return { ...nothingTried(test, 'stopped', 'the worker fails with no fault'), failures: [failure] };
}

interface Settings extends Omit<CrashTestOptions, 'replay'> {
  readonly replay: Replay | undefined;
  readonly timeIsUp: AbortSignal;
  mustStop(): string | undefined;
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
    where = () => true,
    onProgress = () => {},
    replay,
    timeIsUp,
    mustStop,
  } = settings;
  const { test } = fixture;
  const searchFrom = async (baseline: Baseline, stop: AbortSignal): Promise<SearchSummary> => {
    const byDefault = baseline.profile.gapMs >= longPauseMs ? mostParallel : 2 * availableParallelism();
    const slots = Math.min(settings.parallel ?? Math.min(byDefault, mostParallel), fixture.stores.slots);
    const search = new FaultSearch({
      fixture,
      baseline,
      play,
      slots,
      all,
      insideQueue,
      replay,
      where,
      stop,
      mustStop,
      onProgress: (done, total) => onProgress(done, total, outdated.signal.aborted),
      fastForwards: true,
      slowestTimerMs: () => endWatch(watchMs.beforePass).then(({ steps, restAtMs }) => slowestTimerMs(steps, restAtMs)),
    });
    if (test.faults.length > 0 || replay) await baseline.limitTime();
    await search.run();
    return summarize(search, baseline, test, replay === undefined && settings.faults === undefined);
  };

  const timeoutMs = timeoutOf(test);
  const leastMs = (wantedMs: number): number =>
    test.timeoutMs ? Math.max(timeoutMs / 2, Math.min(timeoutMs, watchMs.least)) : wantedMs;
  // With a single slot, the search cannot begin until the watch has ended.
  let watchForMs = fixture.stores.slots > 1 ? timeoutMs : leastMs(watchMs.beforePass);
  const outdated = new AbortController();
  const watching = firstCleanRun(fixture, play, (noProgressMs) => noProgressMs < watchForMs);
  const endWatch = (afterMs: number): Promise<RunRecord> => {
    watchForMs = leastMs(afterMs);
    return watching;
  };
  const brief = Baseline.after(firstRun, fixture, play);
  const [found, watched] = await Promise.all([
    brief.then(async (baseline) => {
      const summary = await searchFrom(baseline, AbortSignal.any([timeIsUp, outdated.signal]));
      await endWatch(summary.failures.length > 0 ? watchMs.least : watchMs.beforePass);
      return summary;
    }),
    watching.then(async (record) => {
      if ((await brief).isCutShortBeside(record)) outdated.abort();
      return record;
    }),
  ]);
  return outdated.signal.aborted ? searchFrom(await Baseline.after(watched, fixture, play, false), timeIsUp) : found;
}

/** `isWholeTest` is false if only some of the file's faults were asked for, so that an accepted failure may not have come up. */
function summarize(
  search: FaultSearch,
  baseline: Baseline,
  test: CheckedCrashTest,
  isWholeTest: boolean,
): SearchSummary {
  const { failures, skipped, tried, notes } = search;
  const { comparison, steps } = baseline;
  const [complete, accepted] = [skipped.length === 0, [...search.accepted.values()]];
  const isUnmatched = (pattern: string): boolean => !accepted.some(({ id }) => matchesWildcard(pattern, id));
  return {
    complete,
    failures,
    accepted,
    noLongerFailing: complete && isWholeTest ? test.accept.filter(isUnmatched) : [],
    repeated: [...search.repeated],
    open: openQuestionsOf(search, baseline, test),
    skipped,
    steps: steps.length,
    tried,
    compared: test.expect ? [] : comparison.changed,
    leftOut: test.expect ? [] : [...comparison.leftOut, ...test.ignore],
    notes: [...notes],
  };
}
