import type { OutboxPage, Totals } from '../../api/live.ts';
import { LiveAudit } from '../../audit/live-audit.ts';
import { carryOutNow } from '../../audit/reading.ts';
import { steadyNowMs } from '../../client/steady-now.ts';
import type { Steering } from '../../control/network-control.ts';
import { formatCents } from '../../model/money.ts';
import { type NetworkDefinition, type NodeId, queuesOf } from '../../model/network.ts';
import { createProtocol } from '../../protocol/protocol.ts';
import type { NodeEvent } from '../../report/events.ts';
import { programOf } from '../../safeguards/program-of.ts';
import { handlersWithout, type Safeguard } from '../../safeguards/safeguards.ts';
import type { Scenario } from '../../scenario/scenario.ts';
import { describeStall } from '../../sim/checks/at-rest.ts';
import { sourceOf } from '../../sim/checks/audit.ts';
import { totalsOf } from '../../sim/checks/conservation.ts';
import { describeDamage } from '../../sim/tracing/damage.ts';
import { Live } from '../live.ts';
import type { DatedTotals, LiveClient, LiveNetwork, NetworkReading } from '../live-network.ts';
import { outboxPageMessages, outboxRow } from '../outbox-page.ts';
import { simulatedClient } from './client.ts';
import { readSimulation } from './reading.ts';
import { LiveSimulation } from './simulation.ts';

/** With no fault in force, a queue that has stood still for this long will never move. */
const stalledAfterMs = 4_000;

/** A whole network in memory, on the production handlers. It stores nothing and reaches nothing. */
export class SimulatedNetwork implements LiveNetwork {
  readonly definition: NetworkDefinition;
  /** It shares one thread with the page. */
  readonly mostTransfersPerSecond = 100;
  readonly scenario: (name: string) => Promise<Scenario>;
  readonly live: Live;
  honoursKeys = true;
  readonly #simulation: LiveSimulation;
  readonly #audit: LiveAudit;
  #protocol = createProtocol();
  #everUnsafe = false;
  #troubledAtMs = 0;

  constructor(definition: NetworkDefinition, scenario: (name: string) => Promise<Scenario>) {
    this.definition = definition;
    this.scenario = scenario;
    this.#simulation = new LiveSimulation(
      { ...programOf(), boot: () => (node, task) => this.#protocol(node, task) },
      definition,
    );
    this.#audit = new LiveAudit(definition);
    this.live = new Live(this);
  }

  /** The nodes run on without these, from their next task. The books stay as they are. */
  runWithout(removed: readonly Safeguard[]): void {
    this.#protocol = createProtocol(handlersWithout(removed));
    this.#everUnsafe ||= removed.length > 0;
    this.honoursKeys = !removed.includes('key');
    this.live.tellControls();
  }

  close(): void {
    this.live.close();
    this.#simulation.stop();
  }

  client(signal?: AbortSignal): LiveClient {
    return simulatedClient(
      this.#simulation,
      (intervention, carryOut) => this.live.intervene(intervention, carryOut),
      signal,
    );
  }

  watch(listener: (event: NodeEvent) => void): () => void {
    this.#simulation.listeners.add(listener);
    return () => this.#simulation.listeners.delete(listener);
  }

  async read(): Promise<NetworkReading> {
    return readSimulation(this.#simulation);
  }

  async outbox(name: string, through: number | undefined): Promise<OutboxPage> {
    const { from = '', to = '' } = queuesOf(this.definition).find((queue) => queue.name === name) ?? {};
    const { store } = this.#simulation.world.simulatedNode(from);
    const last = through ?? store.link(to).head;
    const messages = store.messages(to, Math.max(0, last - outboxPageMessages), last);
    return { messages: messages.map((queued) => outboxRow(queued, this.#simulation.writtenAtMs(queued))).reverse() };
  }

  async totals(): Promise<DatedTotals> {
    const { world } = this.#simulation;
    const { balances, unprocessed, opening } = totalsOf(world.ledgers);
    const findings = this.#everUnsafe ? this.#damage() : this.#auditFindings();
    // A balance can be set against the accepted transfers only once their messages have all been processed.
    const judged = !this.#everUnsafe || world.ledgers.areDrained();
    const totals: Totals = {
      balances: formatCents(balances),
      inMessages: formatCents(unprocessed),
      opening: formatCents(opening),
      verdict: findings.length > 0 ? 'fails' : judged ? 'passes' : 'unknown',
      findings,
      unchecked: 0,
    };
    return { totals, asOfMs: steadyNowMs() };
  }

  async steer(node: NodeId, steering: Steering): Promise<void> {
    const { pacer, faults } = this.#simulation;
    if (steering.type === 'pace') pacer.pace = steering.pace;
    else if (steering.type === 'disarm') faults.disarm(node, steering.point);
    else pacer.letThrough(node, steering.peer);
  }

  async liftFaults(): Promise<void> {
    this.#simulation.faults.lift();
  }

  warn(error: unknown): void {
    console.warn(error);
  }

  /** The real system's auditor, and the checks that the simulator makes at every commit. */
  #auditFindings(): string[] {
    const { ledgers, violations } = this.#simulation.world;
    const report = carryOutNow(this.#audit.round(), (node) => sourceOf(ledgers.of(node)));
    return [...report.violations, ...violations.values()].map(({ message }) => message);
  }

  /**
   * Finds wrong balances only. The full auditor would also object to how an unsafe handler works, even when no money
   * has been lost.
   */
  #damage(): string[] {
    const { world, pacer, restedMs } = this.#simulation;
    const { nodes, queues } = readSimulation(this.#simulation).picture;
    const troubled =
      pacer.pace === 'step' ||
      nodes.some(({ state, cut }) => state !== 'running' || cut) ||
      queues.some(({ misdeliveries }) => misdeliveries.some(({ type }) => type === 'drop'));
    const drained = world.ledgers.areDrained();
    if (troubled || drained) this.#troubledAtMs = Date.now();
    const stalled = Math.min(restedMs, Date.now() - this.#troubledAtMs) > stalledAfterMs;
    if (stalled)
      return [`No fault is in force, but ${describeStall(world.ledgers)}.`, ...describeDamage(world.ledgers)];
    const damage = drained ? describeDamage(world.ledgers) : [];
    // A leg that is posted twice is wrong while messages still wait, and even if another mistake evens out the balances.
    const repeat = world.violations.get('exactly-once');
    return damage.length === 0 && repeat ? [repeat.message] : damage;
  }
}
