import type { NodeFaults } from '../../shared/control/node-process.ts';
import { backgroundTaskHoldMs, type Pace, travelMs } from '../../shared/control/pace.ts';
import type { NodeId } from '../../shared/model/network.ts';
import { carriesMessages, type Packet } from '../../shared/model/packets.ts';
import { type BackgroundTask, backgroundTaskKey } from '../../shared/model/tasks.ts';
import { SerialQueues } from '../../shared/runtime/serial-queues.ts';

type Release = 'let through' | 'look again';

/**
 * Carries out the page's slow motion and single steps. It delays the background task that would send a packet, and not
 * the packet itself. The protocol therefore does not count a delayed message as sent, and does not send it twice.
 */
export class Pacer {
  readonly #held = new Map<string, (release: Release) => void>();
  readonly #arrivals = new SerialQueues();
  #travelling = 0;
  #pace: Pace = 'normal';
  #cut = false;

  set({ pace, cut }: NodeFaults): void {
    if (pace === this.#pace && cut === this.#cut) return;
    [this.#pace, this.#cut] = [pace, cut];
    for (const release of [...this.#held.values()]) release('look again');
  }

  /**
   * Lets the messages that are being held for a peer go. Given the clearing bank's own id, it releases the money that
   * waits in the holding account A4.
   */
  letThrough(self: NodeId, peer: NodeId): void {
    this.#held.get(backgroundTaskKey(peer === self ? { type: 'release' } : { type: 'relay', peer }))?.('let through');
  }

  /** Gives a promise that resolves when the background task may start, or nothing if it may start now. */
  hold(backgroundTask: BackgroundTask): Promise<void> | undefined {
    return this.#pace === 'normal' ? undefined : this.#hold(backgroundTask);
  }

  /**
   * Gives a promise that resolves when the packet may be handled, or nothing if it may be handled now. A probe (an
   * empty packet that asks for NQ) is kept behind earlier messages, because otherwise it would report them as lost.
   */
  travel(packet: Packet, depart: () => void): Promise<void> | undefined {
    const slowed = this.#pace !== 'normal';
    if (packet.type !== 'range' || (!slowed && this.#travelling === 0)) return void depart();
    this.#travelling += 1;
    return this.#arrivals.run(packet.from, async () => {
      depart();
      if (this.#pace !== 'normal' && carriesMessages(packet)) await new Promise((land) => setTimeout(land, travelMs));
      this.#travelling -= 1;
    });
  }

  async #hold(backgroundTask: BackgroundTask): Promise<void> {
    const key = backgroundTaskKey(backgroundTask);
    const heldForMs = (): number => backgroundTaskHoldMs(backgroundTask.type, this.#pace, this.#cut);
    for (let holdMs = heldForMs(); holdMs > 0; holdMs = heldForMs()) {
      let timer: NodeJS.Timeout | undefined;
      const release = await new Promise<Release>((resolve) => {
        this.#held.set(key, resolve);
        if (Number.isFinite(holdMs)) timer = setTimeout(resolve, holdMs, 'let through');
      });
      clearTimeout(timer);
      this.#held.delete(key);
      if (release === 'let through') return;
    }
  }
}
