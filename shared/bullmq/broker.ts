import type { BrokerSettings } from '../control/node-process.ts';
import type { NodeId } from '../model/network.ts';
import { carriesMessages, type Packet } from '../model/packets.ts';
import type { Logger } from '../runtime/logger.ts';
import { decodePacket, encodePacket } from '../runtime/message-codec.ts';
import { type BrokerBackend, type Consumer, discard, type Inbox, type InboxJob, openBackend } from './backend.ts';
import { Backlog } from './backlog.ts';
import { ProbeSpacing } from './probe-spacing.ts';
import { isRefusedByRedis } from './redis.ts';

/** A probe asks a peer what it has received. After this many go unanswered, more go only to a nearly empty inbox. */
const maxBlindProbes = 3;
const maxWaitingJobs = 20;
/**
 * How long an error from the broker is reported after it was last seen. An error that persists is seen again well
 * within this time.
 */
const refusalLastsMs = 2_000;

export interface BrokerOptions {
  readonly settings: BrokerSettings;
  readonly self: NodeId;
  /** How many jobs may be handled at once. */
  readonly concurrency: number;
  readonly log: Logger;
  deliver(packet: Packet): Promise<void>;
  /** Called at the first connection and after each outage. */
  connected(): void;
}

/** A node's connection to BullMQ. One job carries one packet. */
export class Broker {
  up = false;
  readonly #options: BrokerOptions;
  readonly #backend: BrokerBackend;
  readonly #inboxes = new Map<NodeId, Inbox>();
  readonly #probesSinceHeard = new Map<NodeId, number>();
  readonly #spacing = new ProbeSpacing();
  readonly #backlog = new Backlog(() => this.#inbox(this.#options.self));
  readonly #publishing = new Set<() => void>();
  #consuming: Promise<void> | undefined;
  #consumer: Consumer | undefined;
  #outageLogged = false;
  #refusal = { message: '', atMs: Number.NEGATIVE_INFINITY };
  #closed = false;

  constructor(options: BrokerOptions) {
    this.#options = options;
    this.#backend = openBackend(options.settings, {
      connected: () => void this.#connected(),
      failed: (error) => this.#failed(error),
      refused: (error) => this.#refused(error),
    });
  }

  /** The broker's error message, while it is reachable but refuses to take or hand out jobs. */
  get trouble(): string | undefined {
    return performance.now() - this.#refusal.atMs < refusalLastsMs ? this.#refusal.message : undefined;
  }

  /** Sends a packet, and never rejects. A packet that cannot be sent is lost, and the protocol recovers from that. */
  publish(packet: Packet): Promise<void> {
    return new Promise((resolve) => {
      const done = (): void => {
        this.#publishing.delete(done);
        resolve();
      };
      this.#publishing.add(done);
      void this.#publish(packet).then(done);
    });
  }

  async #publish(packet: Packet): Promise<void> {
    if (this.#closed) return;
    try {
      if (await this.#wouldPileUp(packet)) return;
      const startedAtMs = performance.now();
      await this.#inbox(packet.to).add(packet.type, encodePacket(packet));
      this.#spacing.notePublish(performance.now() - startedAtMs);
      if (!this.up) void this.#connected();
    } catch (error) {
      // Sends also fail before the first connection is made. That is not reported as an outage.
      if (this.up || isRefusedByRedis(error)) this.#failed(error as Error);
    }
  }

  /** Closes without waiting for the broker, which may be out of reach. */
  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.up = false;
    this.#backlog.close();
    // End the unfinished sends. A closed pool would never answer them, and the tasks behind them would wait for ever.
    for (const done of this.#publishing) done();
    const consumerClosed = this.#consumer?.close(true);
    void Promise.allSettled([consumerClosed, ...[...this.#inboxes.values()].map((inbox) => inbox.close())]).then(() =>
      this.#backend.close(),
    );
  }

  async #connected(): Promise<void> {
    if (this.#closed || this.up) return;
    this.up = true;
    this.#outageLogged = false;
    this.#options.log.info('connected to the broker');
    await this.#backlog.take();
    this.#consuming ??= this.#consume();
    await this.#consuming;
    this.#options.connected();
  }

  #refused({ message }: Error): void {
    if (this.trouble === undefined) this.#options.log.warn({ cause: message }, 'the broker refuses to work');
    this.#refusal = { message: message.replace(/ script: .*/, ''), atMs: performance.now() };
  }

  #failed(error: Error): void {
    if (isRefusedByRedis(error)) this.#refused(error);
    this.up = false;
    this.#backlog.forget();
    if (this.#closed || this.#outageLogged) return;
    this.#outageLogged = true;
    this.#options.log.warn({ cause: error.message }, 'waiting for the broker; messages stay in the outbox');
  }

  async #consume(): Promise<void> {
    const { self, concurrency } = this.#options;
    try {
      // A killed worker leaves its job locked. Handling a job twice is harmless, so take it now, lock or no lock.
      for (const job of await this.#inbox(self).getActive()) {
        await this.#handle(job);
        await discard(job);
      }
    } catch (error) {
      this.#options.log.debug({ err: error }, 'left-over jobs were not taken up; their senders will resend');
    }
    if (!this.#closed) this.#consumer = this.#backend.consume(self, concurrency, (job) => this.#handle(job));
  }

  async #handle({ id, data }: InboxJob): Promise<void> {
    if (this.#closed) return;
    this.#probesSinceHeard.delete(data.from);
    for (const packet of await this.#backlog.admit(id, decodePacket(data))) {
      // A failure is already logged, and the sender resends whatever this node does not report as processed.
      await this.#options.deliver(packet).catch(() => {});
    }
  }

  /**
   * Whether to drop this probe (a packet that only asks for a reply). A sender limits its unanswered messages, but
   * probes would otherwise pile up in a slow broker or for a node that stays down.
   */
  async #wouldPileUp(packet: Packet): Promise<boolean> {
    if (['answer', 'verdict', 'welcome'].includes(packet.type) || carriesMessages(packet)) return false;
    if (!this.#spacing.allows(`${packet.type} ${packet.to}`, performance.now())) return true;
    const probes = (this.#probesSinceHeard.get(packet.to) ?? 0) + 1;
    this.#probesSinceHeard.set(packet.to, probes);
    return probes > maxBlindProbes && (await this.#inbox(packet.to).getWaitingCount()) >= maxWaitingJobs;
  }

  #inbox(node: NodeId): Inbox {
    const known = this.#inboxes.get(node);
    if (known) return known;
    const inbox = this.#backend.inbox(node);
    this.#inboxes.set(node, inbox);
    // A BullMQ queue object whose first query fails repeats that failure for ever, so a new one is made next time.
    inbox.waitUntilReady().catch(() => this.#inboxes.delete(node));
    return inbox;
  }
}
