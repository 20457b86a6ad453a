import type { NodeId } from '../model/network.ts';
import { carriesMessages, type Packet, type Range } from '../model/packets.ts';
import type { Inbox } from './backend.ts';

const tickMs = 250;
/** If the timer has not run for this long, the process was paused. A shorter pause leaves no time for a restore. */
const pausedAfterMs = 1_000;
/** The most batches of messages to hold for one sender. Further ones are dropped, and the sender resends them. */
const maxHeldRanges = 32;

/**
 * The jobs that piled up while this node was down, cut off or paused. Meanwhile their sender may have been restored
 * from a backup that lacks them. So their messages are held until a fresh packet comes from that sender, and dropped if
 * its `incarnation` differs. (That id changes whenever the sender's database is restored or restarted.)
 */
export class Backlog {
  readonly #inbox: () => Inbox;
  readonly #held = new Map<NodeId, Range[]>();
  readonly #timer = setInterval(() => this.#tick(), tickMs).unref();
  #tickedAtMs = performance.now();
  /** The ids of the jobs that have piled up. While they are unknown, any job may be among them. */
  #jobs: Promise<Set<string | undefined> | undefined> | undefined;

  constructor(inbox: () => Inbox) {
    this.#inbox = inbox;
  }

  /** Notes the jobs that the inbox holds now. */
  async take(): Promise<void> {
    const list = async (): Promise<Set<string | undefined>> => {
      const jobs = [...(await this.#inbox().getWaiting()), ...(await this.#inbox().getActive())];
      return new Set(jobs.map((job) => job?.id));
    };
    const listed = list().catch(() => {
      this.#jobs = undefined;
      return undefined;
    });
    this.#jobs = listed;
    await listed;
  }

  /**
   * Forgets which jobs had piled up. This is done as an outage begins, because afterwards a job may arrive before the
   * node knows that the broker is back.
   */
  forget(): void {
    this.#jobs = undefined;
  }

  /** Returns the packets to handle now, in order: none if this one must be held, or else any held ones and this one. */
  async admit(jobId: string | undefined, packet: Packet): Promise<Packet[]> {
    this.#tick();
    if (!this.#jobs) void this.take();
    const hasPiledUp = (await this.#jobs)?.delete(jobId) ?? true;
    const held = this.#held.get(packet.from) ?? [];
    if (!hasPiledUp && 'incarnation' in packet) {
      this.#held.delete(packet.from);
      return [...held.filter(({ incarnation }) => incarnation === packet.incarnation), packet];
    }
    // A probe (an empty range, which asks what has arrived) is held behind earlier messages, or they would seem lost.
    if (packet.type !== 'range' || (held.length === 0 && !carriesMessages(packet))) return [packet];
    if (held.length < maxHeldRanges) this.#held.set(packet.from, [...held, packet]);
    return [];
  }

  close(): void {
    clearInterval(this.#timer);
  }

  #tick(): void {
    const nowMs = performance.now();
    if (nowMs - this.#tickedAtMs > pausedAfterMs) void this.take();
    this.#tickedAtMs = nowMs;
  }
}
