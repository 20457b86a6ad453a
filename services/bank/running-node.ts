import { Broker } from '../../shared/bullmq/broker.ts';
import type { NodeSettings } from '../../shared/control/node-process.ts';
import type { Protocol } from '../../shared/model/effects.ts';
import { NotCompared } from '../../shared/model/errors.ts';
import { describeHalt, storedHalt } from '../../shared/model/halts.ts';
import { limits } from '../../shared/model/limits.ts';
import { findAtm, type Network, type NodeId } from '../../shared/model/network.ts';
import type { Node } from '../../shared/model/node.ts';
import { carriesMessages, type Packet } from '../../shared/model/packets.ts';
import type { Link } from '../../shared/model/records.ts';
import type { Calls, CallType, Outcome } from '../../shared/model/requests.ts';
import type { CallTask } from '../../shared/model/tasks.ts';
import { Database } from '../../shared/postgres/database.ts';
import { PostgresStore, storeSettings } from '../../shared/postgres/postgres-store.ts';
import { isCompared } from '../../shared/protocol/restore/histories.ts';
import { GroupCommit } from '../../shared/runtime/group-commit.ts';
import { Interpreter } from '../../shared/runtime/interpreter.ts';
import type { Logger } from '../../shared/runtime/logger.ts';
import type { EventReporter } from './event-reporter.ts';
import type { NodeFaultInjector } from './fault-injector.ts';
import { SettlingTimes } from './settling-times.ts';
import { Watchers } from './watchers.ts';

export interface NodeParts {
  readonly settings: NodeSettings;
  readonly log: Logger;
  readonly faults: NodeFaultInjector;
  readonly events: EventReporter;
}

type GroupCommitOf<Type extends CallType> = GroupCommit<Calls[Type]['request'], Outcome<Calls[Type]['record']>>;

/**
 * How many BullMQ jobs this node handles at once. An ordinary bank has only one sender, and is quicker with one. The
 * clearing bank has many senders, and an ATM must be able to hear its bank's decision while it applies other messages.
 */
function jobsAtOnce({ id, network }: Node): number {
  return id === network.clearing || findAtm(network, id) ? 16 : 1;
}

export function logHalts(log: Logger, network: Network, before: readonly Link[], after: readonly Link[]): void {
  for (const changed of after) {
    const { peer, haltReason } = changed;
    if (haltReason === (before.find((link) => link.peer === peer)?.haltReason ?? null)) continue;
    const halt = storedHalt(changed);
    if (halt) log.error({ peer, cause: describeHalt(network, halt) }, 'a link is halted');
    else log.info({ peer }, 'a link has resumed');
  }
}

/** Joins the protocol to this node's database and to the broker. */
export class RunningNode {
  readonly memory: Node;
  readonly database: Database;
  readonly store: PostgresStore;
  readonly interpreter: Interpreter;
  readonly watchers = new Watchers((readSet) => this.interpreter.read(readSet));
  readonly submit = this.#groupCommit('submit');
  readonly withdraw = this.#groupCommit('withdraw');
  readonly register = this.#groupCommit('register');
  /** For each peer, the highest message number sent so far, and how many messages were sent again. */
  readonly sendCounts = new Map<NodeId, { highest: number; resent: number }>();
  /** Measures how long transfers take to finish. Undefined at every node but the clearing bank. */
  readonly settlingTimes: SettlingTimes | undefined;
  readonly #parts: NodeParts;
  #broker: Broker | undefined;

  constructor(memory: Node, protocol: Protocol, parts: NodeParts) {
    const { settings, log, faults, events } = parts;
    this.memory = memory;
    this.#parts = parts;
    events.node = memory;
    this.settlingTimes = memory.id === memory.network.clearing ? new SettlingTimes() : undefined;
    this.database = new Database({
      url: settings.databaseUrl,
      embedded: settings.embedded,
      maxConnections: settings.maxConnections,
      log,
      settings: storeSettings,
    });
    this.store = new PostgresStore(this.database);
    this.interpreter = new Interpreter(memory, protocol, {
      store: this.store,
      log,
      publish: (packet) => this.#publish(packet),
      crashAt: (points) => faults.crashAt(points),
      hold: (backgroundTask) => faults.pacer.hold(backgroundTask),
      waitingCallers: () => this.watchers.size,
      committed: (purpose, changes, before) => {
        events.committed(before, changes);
        this.settlingTimes?.committed(before, changes);
        logHalts(log, memory.network, before.links, changes.links);
        if (purpose !== 'submit') this.watchers.wake();
      },
    });
  }

  get brokerHealth(): { up: boolean; trouble: string | undefined } {
    const trouble = this.#broker?.trouble;
    return { up: this.#broker?.up === true && trouble === undefined, trouble };
  }

  /** Connects to the broker. The `cut` fault closes the connection, and the `heal` fault opens a new one. */
  connect(): void {
    const { settings, log, faults, events } = this.#parts;
    faults.onCut((cut) => {
      this.#broker?.close();
      this.#broker = undefined;
      if (cut) return;
      this.#broker = new Broker({
        settings: settings.broker,
        self: settings.id,
        concurrency: jobsAtOnce(this.memory),
        log,
        deliver: async (packet) => {
          await faults.pacer.travel(packet, () => events.range('received', packet));
          return this.interpreter.run({ type: 'packet', packet });
        },
        connected: () => this.interpreter.backgroundTasks.schedule({ type: 'announce' }, 0),
      });
    });
  }

  async stop(): Promise<void> {
    this.#broker?.close();
    await this.interpreter.stop();
  }

  async #publish(packet: Packet): Promise<void> {
    if (!this.#broker) return;
    this.#countSend(packet);
    this.#parts.events.range('sent', packet);
    await this.#parts.faults.publish(packet, async () => this.#broker?.publish(packet));
  }

  #countSend(packet: Packet): void {
    if (!carriesMessages(packet)) return;
    const { highest, resent } = this.sendCounts.get(packet.to) ?? { highest: 0, resent: 0 };
    const last = packet.after.seq + packet.messages.length;
    const repeated = Math.max(0, Math.min(highest, last) - packet.after.seq);
    this.sendCounts.set(packet.to, { highest: Math.max(highest, last), resent: resent + repeated });
  }

  /** Collects concurrent requests of one type, so that one run of their handler commits them all together. */
  #groupCommit<Type extends CallType>(type: Type): GroupCommitOf<Type> {
    return new GroupCommit(
      (requests, reply) => {
        const run = (): Promise<void> => this.interpreter.run({ type, requests } as CallTask, reply as never);
        return run().catch((error) =>
          error instanceof NotCompared ? this.#compared().then(run) : Promise.reject(error),
        );
      },
      () => this.interpreter.spareTime(),
    );
  }

  /** Requests wait here, and do not fail, while the node finds out whether its database has lost commits. */
  #compared(): Promise<unknown> {
    return this.watchers.until({}, (books) => isCompared(books) || !!books.ownLoss(), 2 * limits.compareWithinMs);
  }
}
