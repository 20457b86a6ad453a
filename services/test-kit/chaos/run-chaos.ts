import { Client } from '../../../shared/client/client.ts';
import type { NetworkOptions } from '../options.ts';
import type { TestNetwork } from '../test-network.ts';
import { chaosNetwork, customersWith } from './accounts.ts';
import { ClientBooks } from './client-books.ts';
import { ChaosInjector } from './fault-injector.ts';
import type { ChaosKind } from './kinds.ts';
import { Load } from './load.ts';
import { type MemorySample, peaksByQuarter, sampleMemory } from './memory.ts';
import { type ChaosProgress, type ChaosReport, spreadOf } from './report.ts';
import { faultSchedule } from './schedule.ts';
import { checkBooks, uncaughtErrors } from './verdict.ts';

/** Nothing that works takes this long to recover, even on a loaded machine. */
const waitLimitMs = 120_000;
const sampleMemoryEveryMs = 2_000;

/** How to start the network that `runChaos` is given. */
export function chaosNetworkOptions(kinds: readonly ChaosKind[]): NetworkOptions {
  return { definition: chaosNetwork, proxies: kinds.includes('black-hole'), timeoutMs: waitLimitMs };
}

export interface ChaosSettings {
  readonly seed: number;
  /** The run goes on until it has reached all three goals. */
  readonly goals: { readonly seconds: number; readonly transfers: number; readonly kills: number };
  /** How many transfers a second to send in batches. */
  readonly rate: number;
  readonly kinds: readonly ChaosKind[];
  onProgress?(progress: ChaosProgress): void;
}

/** Sends load while injecting faults, lets the work finish, then checks the expected balances and runs the audit. */
export async function runChaos(network: TestNetwork, settings: ChaosSettings): Promise<ChaosReport> {
  const { seed, goals, rate, kinds } = settings;
  const books = new ClientBooks(chaosNetwork);
  const faultInjector = new ChaosInjector(network);
  const problems: string[] = [];
  const stop = new AbortController();
  const fail = (error: Error): void => {
    problems.push(error.message);
    stop.abort();
  };
  for (const { id } of customersWith('closed')) await network.client.closeAccount(id);

  const startedAtMs = performance.now();
  async function progress(phase: ChaosProgress['phase']): Promise<ChaosProgress> {
    const elapsedMs = performance.now() - startedAtMs;
    const kills = sum((await network.control.nodes()).map(({ restarts }) => restarts));
    const transfers = books.transfers.total;
    const towards = (done: number, goal: number): number => (done >= goal ? 1 : done / goal);
    const share = Math.min(
      towards(elapsedMs / 1000, goals.seconds),
      towards(transfers, goals.transfers),
      towards(kills, goals.kills),
    );
    const now = { phase, elapsedMs, share, transfers, kills, faults: sum(Object.values(faultInjector.faults)) };
    settings.onProgress?.(now);
    return now;
  }

  let retries = 0;
  const client = new Client({
    url: network.url,
    retryForMs: waitLimitMs,
    signal: network.closed,
    onRetry: () => retries++,
  });
  const clients = new Load(client, books, { seed, rate, waitLimitMs }).start(stop.signal).map((run) => run.catch(fail));

  const memory: MemorySample[] = [];
  for (const round of faultSchedule(seed, chaosNetwork, kinds)) {
    await faultInjector.play(round).catch(fail);
    if (stop.signal.aborted) break;
    const { elapsedMs, share } = await progress('faults');
    if (elapsedMs >= memory.length * sampleMemoryEveryMs) memory.push(await sampleMemory(network));
    if (share === 1) break;
  }
  stop.abort();

  await progress('settling');
  await Promise.all(clients);
  if (problems.length === 0) await network.settled().catch(fail);
  const { kills } = await progress('auditing');
  const audit = await network.audit();
  // Compare balances only if no client gave up, since the outcome of its last request is then unknown.
  if (problems.length === 0) problems.push(...(await checkBooks(network, books, audit)));
  problems.push(...(await uncaughtErrors(network)));

  const { nodes, queues } = await network.state();
  const neverReached = sum(nodes.map(({ crashAt }) => crashAt.length));
  if (faultInjector.faults['crash-at']) faultInjector.faults['crash-at'] -= neverReached;
  return {
    ok: problems.length === 0 && audit.ok,
    seed,
    wallMs: Math.round(performance.now() - startedAtMs),
    problems,
    transfers: books.transfers,
    withdrawals: books.withdrawals,
    retries,
    faults: faultInjector.faults,
    kills,
    skipped: sum(queues.map(({ skipped }) => skipped)),
    recovery: Object.fromEntries(
      [...faultInjector.recoveriesMs].map(([kind, durationsMs]) => [kind, spreadOf(durationsMs)]),
    ),
    peakMegabytesByQuarter: peaksByQuarter(memory),
    audit,
  };
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
