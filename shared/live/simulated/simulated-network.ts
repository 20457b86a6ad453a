import type { OutboxPage, Totals } from '../../api/live.ts';
import { LiveAudit } from '../../audit/live-audit.ts';
import { carryOutNow } from '../../audit/reading.ts';
import { steadyNowMs } from '../../client/steady-now.ts';
import type { Steering } from '../../control/network-control.ts';
import { formatCents } from '../../model/money.ts';
import { type NetworkDefinition, type NodeId, queuesOf } from '../../model/network.ts';
import type { NodeEvent } from '../../report/events.ts';
import type { Safeguard } from '../../safeguards/safeguards.ts';
import { sourceOf } from '../../sim/checks/audit.ts';
import { totalsOf } from '../../sim/checks/conservation.ts';
import { Live } from '../live.ts';
import type { DatedTotals, LiveClient, LiveNetwork, NetworkReading } from '../live-network.ts';
import { outboxPageMessages, outboxRow } from '../outbox-page.ts';
import type { ActionHistory } from './action-history.ts';
import { simulatedClient } from './client.ts';
import { judgeBalances, judgeFindings, readSimulation } from './reading.ts';
import { LiveSimulation } from './simulation.ts';

/** With no fault in force, a queue that has stood still for this long will never move. */
const stalledAfterMs = 4_000;

/** A whole network in memory, on the production handlers. It stores nothing and reaches nothing. */
export class SimulatedNetwork implements LiveNetwork {
  readonly definition: NetworkDefinition;
  /** It shares one thread with the page. */
  readonly mostTransfersPerSecond = 100;
  readonly live: Live;
  readonly simulation: LiveSimulation;
  readonly #audit: LiveAudit;
  #troubledAtMs = 0;

  constructor(definition: NetworkDefinition, past: ActionHistory = []) {
    this.definition = definition;
    this.simulation = new LiveSimulation(definition, past);
    this.#audit = new LiveAudit(definition);
    this.live = new Live(this, this.simulation.pacer.pace);
  }

  get honoursKeys(): boolean {
    return !this.simulation.removed.includes('key');
  }

  /** The nodes run on without these, from their next task. The books stay as they are. */
  runWithout(without: readonly Safeguard[]): void {
    this.simulation.act({ without });
    this.live.tellControls();
  }

  close(): void {
    this.live.close();
    this.simulation.stop();
  }

  client(signal?: AbortSignal): LiveClient {
    return simulatedClient(
      this.simulation,
      (intervention, carryOut) => this.live.intervene(intervention, carryOut),
      signal,
    );
  }

  watch(listener: (event: NodeEvent) => void): () => void {
    this.simulation.listeners.add(listener);
    return () => this.simulation.listeners.delete(listener);
  }

  async read(): Promise<NetworkReading> {
    return readSimulation(this.simulation);
  }

  async outbox(name: string, through: number | undefined): Promise<OutboxPage> {
    const { from = '', to = '' } = queuesOf(this.definition).find((queue) => queue.name === name) ?? {};
    const { store } = this.simulation.world.simulatedNode(from);
    const last = through ?? store.link(to).head;
    const messages = store.messages(to, Math.max(0, last - outboxPageMessages), last);
    return { messages: messages.map((queued) => outboxRow(queued, this.simulation.writtenAtMs(queued))).reverse() };
  }

  async totals(): Promise<DatedTotals> {
    const { world, everRemoved } = this.simulation;
    const { balances, unprocessed, opening } = totalsOf(world.ledgers);
    const totals: Totals = {
      balances: formatCents(balances),
      inMessages: formatCents(unprocessed),
      opening: formatCents(opening),
      ...(everRemoved.size > 0 ? judgeBalances(world, this.#isStalled()) : judgeFindings(this.#auditFindings())),
    };
    return { totals, asOfMs: steadyNowMs() };
  }

  async steer(node: NodeId, steering: Steering): Promise<void> {
    this.simulation.act({ node, steering });
  }

  warn(error: unknown): void {
    console.warn(error);
  }

  /** The real system's auditor, and the checks that the simulator makes at every commit. */
  #auditFindings(): string[] {
    const { ledgers, violations } = this.simulation.world;
    const report = carryOutNow(this.#audit.round(), (node) => sourceOf(ledgers.of(node)));
    return [...report.violations, ...violations.values()].map(({ message }) => message);
  }

  #isStalled(): boolean {
    const { world, pacer, restedMs } = this.simulation;
    const { nodes, queues } = readSimulation(this.simulation).picture;
    const troubled =
      pacer.pace === 'step' ||
      nodes.some(({ state, cut }) => state !== 'running' || cut) ||
      queues.some(({ misdeliveries }) => misdeliveries.some(({ type }) => type === 'drop'));
    if (troubled || world.ledgers.areDrained()) this.#troubledAtMs = Date.now();
    return Math.min(restedMs, Date.now() - this.#troubledAtMs) > stalledAfterMs;
  }
}
