import type { AuditView } from '../../shared/api/audit.ts';
import type { NodeState, QueueState, StateView } from '../../shared/api/state.ts';
import { didYouMean, noSuch } from '../../shared/api/suggest.ts';
import { Client } from '../../shared/client/client.ts';
import { clientWorld } from '../../shared/client/client-world.ts';
import { isSettled, whyUnsettled } from '../../shared/client/settlement.ts';
import { poll, TimeoutError, type Truthy, type WaitOptions } from '../../shared/host/processes/waiting.ts';
import type { TestServer } from '../../shared/host/servers/test-servers.ts';
import type { Fault } from '../../shared/model/faults.ts';
import { type Cents, formatCents } from '../../shared/model/money.ts';
import type { AccountId, NetworkDefinition, NodeId } from '../../shared/model/network.ts';
import { copyTables, replaceTables } from '../../shared/postgres/backup.ts';
import { Database } from '../../shared/postgres/database.ts';
import { load } from '../../shared/postgres/load.ts';
import {
  runScenario,
  type ScenarioObserver,
  type ScenarioResult,
  whyIdle,
} from '../../shared/scenario/run-scenario.ts';
import type { Scenario } from '../../shared/scenario/scenario.ts';
import type { RunningNetwork } from '../supervisor/launch.ts';
import { deliverRange } from './deliver.ts';
import type { LinkProxies, ProxiedLink } from './link-proxies.ts';
import type { BlackHole } from './link-proxy.ts';
import { describeThrows, readNodeLog } from './node-log.ts';
import type { TestServers } from './options.ts';
import { type SecondWorker, secondWorkerOf } from './second-worker.ts';

export interface Backup {
  /** Puts the database back as it was. The node is stopped meanwhile, unless it is to be left `running`. */
  restore(options?: { running?: boolean }): Promise<void>;
}

export interface TestNetworkParts {
  readonly control: RunningNetwork;
  readonly url: string;
  readonly closed: AbortSignal;
  readonly servers: Pick<TestServers, 'postgres' | 'redis'> | undefined;
  readonly proxies: LinkProxies;
  readonly timeoutMs: number;
  defer(undo: () => unknown): void;
  dispose(): Promise<void>;
}

/** A running network, with methods to send requests, inject faults, wait and inspect. `startNetwork` makes one. */
export class TestNetwork {
  /** The URL of the HTTP API and the web page. */
  readonly url: string;
  readonly definition: NetworkDefinition;
  /** A client of the whole HTTP API. While a node is down, it repeats a request with the same idempotency key. */
  readonly client: Client;
  /** The supervisor's view: database URLs, the broker's settings, and events as they happen. */
  readonly control: RunningNetwork;
  /** Signalled when the network is disposed of. */
  readonly closed: AbortSignal;
  readonly transfer: Client['transfer'];
  readonly batch: Client['batch'];
  readonly withdraw: Client['withdraw'];
  readonly #parts: TestNetworkParts;
  readonly #databases = new Map<NodeId, Database>();
  /** Each node's restart count when a crash was requested of it, so that `crashed` can tell when that has happened. */
  readonly #restartsWhenArmed = new Map<NodeId, number>();

  constructor(parts: TestNetworkParts) {
    const { control, url, closed, timeoutMs } = parts;
    this.#parts = parts;
    this.url = url;
    this.closed = closed;
    this.control = control;
    this.definition = control.definition;
    this.client = new Client({ url, retryForMs: timeoutMs, signal: closed });
    this.transfer = this.client.transfer.bind(this.client);
    this.batch = this.client.batch.bind(this.client);
    this.withdraw = this.client.withdraw.bind(this.client);
    for (const [node, databaseUrl] of control.databaseUrls) {
      this.#databases.set(node, new Database({ url: databaseUrl, embedded: control.embedded, maxConnections: 2 }));
    }
    parts.defer(() => Promise.all([...this.#databases.values()].map((database) => database.close())));
  }

  // Faults

  /** Injects the faults one after another, and resolves once all are in force. */
  async inject(...faults: Fault[]): Promise<void> {
    for (const fault of faults) {
      if (fault.type === 'crash-at') this.#restartsWhenArmed.set(fault.node, (await this.node(fault.node)).restarts);
      const { warning } = await this.client.fault(fault);
      if (warning) process.emitWarning(warning);
    }
  }

  /** Ends every fault and restarts crashed servers, so that the next test can use the same network. */
  async liftFaults(): Promise<void> {
    const { proxies, servers } = this.#parts;
    proxies.heal();
    await Promise.all([servers?.postgres.start(), servers?.redis.start()]);
    const { ok, remaining } = await this.client.liftFaults();
    if (!ok) throw new Error(remaining.join(' '));
    this.#restartsWhenArmed.clear();
  }

  get postgres(): TestServer {
    return this.#ownServers().postgres;
  }

  get redis(): TestServer {
    return this.#ownServers().redis;
  }

  /**
   * Silences a node's connections to its database or broker: nothing gets through, yet nothing is refused or closed.
   */
  blackHole(node: NodeId, link: ProxiedLink): BlackHole {
    this.#database(node);
    return this.#parts.proxies.blackHole(node, link);
  }

  /** Puts messages `first` to `last` of a queue into the broker as one job, even if that repeats or reorders them. */
  async deliver(queue: string, first: number, last = first): Promise<void> {
    await deliverRange(this.control, (node) => this.#database(node), await this.queue(queue), { first, last });
  }

  async secondWorker(node: NodeId): Promise<SecondWorker> {
    return secondWorkerOf(await this.control.startSecondWorker(node), this.#parts.timeoutMs);
  }

  async backup(node: NodeId): Promise<Backup> {
    const tables = await copyTables(this.#database(node));
    return {
      restore: async ({ running = false } = {}) => {
        const restart = !running && (await this.node(node)).state !== 'stopped';
        if (restart) await this.inject({ type: 'stop', node });
        await replaceTables(this.#database(node), tables);
        if (restart) await this.inject({ type: 'start', node });
      },
    };
  }

  // Waiting

  /** Waits until all messages are processed and killed nodes are back. Throws if a queue stops over lost commits. */
  settled(options?: WaitOptions): Promise<StateView> {
    const stateIfSettled = async (): Promise<StateView | false> => {
      const state = await this.state();
      if (state.queues.some(({ halted }) => halted)) throw new Error(whyUnsettled(state).join(' '));
      return isSettled(state) && state;
    };
    return this.until('settlement', stateIfSettled, options);
  }

  /** Waits until the node has died at every point that `crash-at` faults given to `inject` have named. */
  async crashed(node: NodeId, options?: WaitOptions): Promise<void> {
    const restartsBefore = this.#restartsWhenArmed.get(node);
    if (restartsBefore === undefined) throw new Error(`No crash is armed on ${node}. Inject a crash-at fault first.`);
    const { crashAt: armed } = await this.node(node);
    const hopeless = armed.map((point) => whyIdle({ type: 'crash-at', node, point }, this.definition)).find(Boolean);
    if (hopeless) throw new Error(hopeless);
    const points = armed.join(' and ') || 'its crash point';
    const died = async (): Promise<boolean> => {
      const { crashAt, restarts } = await this.node(node);
      return crashAt.length === 0 && restarts > restartsBefore;
    };
    await this.until(`${node} to reach ${points}`, died, options);
    this.#restartsWhenArmed.delete(node);
  }

  /** Polls until `condition` gives a truthy value, and returns that. `awaited` describes it in the time-out error. */
  async until<Value>(
    awaited: string,
    condition: () => Value | Promise<Value>,
    { timeoutMs = this.#parts.timeoutMs }: WaitOptions = {},
  ): Promise<Truthy<Value>> {
    const value = await poll(condition, timeoutMs);
    if (value !== undefined) return value;
    const reasons = [...whyUnsettled(await this.state()), ...describeThrows(await this.logs())];
    throw new TimeoutError(awaited, timeoutMs, reasons.length > 0 ? reasons : ['Nothing is in flight.']);
  }

  // Looking

  state(): Promise<StateView> {
    return this.client.state();
  }

  async node(id: NodeId): Promise<NodeState> {
    return entryOf(new Map((await this.state()).nodes.map((node) => [node.id, node])), 'node', id);
  }

  async queue(name: string): Promise<QueueState> {
    return entryOf(new Map((await this.state()).queues.map((queue) => [queue.name, queue])), 'queue', name);
  }

  /** An account's balance, such as `"90.00"`. It is read from the database, so the account's node may be down. */
  async balance(account: AccountId): Promise<string> {
    const cents = await this.#cents(account);
    if (cents !== undefined) return formatCents(cents);
    throw new Error(`There is no account ${account}.${didYouMean(account, this.#definedAccounts())}`);
  }

  /** The balances of these accounts or, with no arguments, of all the accounts in the network file. */
  async balances(...accounts: AccountId[]): Promise<Record<AccountId, string>> {
    const ids = accounts.length > 0 ? accounts : this.#definedAccounts();
    return Object.fromEntries(await Promise.all(ids.map(async (id) => [id, await this.balance(id)])));
  }

  audit(): Promise<AuditView> {
    return this.client.audit();
  }

  /** Runs one statement on a node's database. It may write, for example to test that the audit notices tampering. */
  async sql<Row = Record<string, unknown>>(node: NodeId, text: string, values: unknown[] = []): Promise<Row[]> {
    return this.#database(node).query<Row>(text, values);
  }

  /** What the nodes have logged so far. */
  logs(): Promise<Record<string, unknown>[]> {
    return readNodeLog(this.control.logFile);
  }

  /** Plays a scenario on this network as it stands, and audits it. */
  run(scenario: Pick<Scenario, 'name' | 'steps'>, observer?: ScenarioObserver): Promise<ScenarioResult> {
    const world = { ...clientWorld(this.client, () => this.settled()), balance: this.#cents.bind(this) };
    return runScenario(scenario, world, observer);
  }

  /** Ends every process and erases the data. Safe to repeat. */
  dispose(): Promise<void> {
    return this.#parts.dispose();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.dispose();
  }

  async #cents(account: AccountId): Promise<Cents | undefined> {
    const [listing] = (await load(this.#database(this.definition.clearing).query, { listings: [account] })).listings;
    return listing && (await load(this.#database(listing.bank).query, { accounts: [account] })).accounts[0]?.balance;
  }

  #definedAccounts(): AccountId[] {
    return this.definition.accounts.map(({ id }) => id);
  }

  #database(node: NodeId): Database {
    return entryOf(this.#databases, 'node', node);
  }

  #ownServers(): Pick<TestServers, 'postgres' | 'redis'> {
    if (this.#parts.servers) return this.#parts.servers;
    throw new Error('Only a network with the backend "servers" or "containers" has servers of its own to crash.');
  }
}

function entryOf<Value>(entries: ReadonlyMap<string, Value>, noun: string, name: string): Value {
  const value = entries.get(name);
  if (value === undefined) throw new Error(noSuch(noun, name, [...entries.keys()]));
  return value;
}
