import type { Property, Violation } from '../../model/guarantees.ts';
import { findAtm, type Network, type NodeId } from '../../model/network.ts';
import { carriesMessages, type Packet } from '../../model/packets.ts';
import type { NodeEvent } from '../../report/events.ts';
import type { TraceStep } from '../../report/trace.ts';
import { viewOfCommit } from '../../report/views.ts';
import { factsOf } from '../../report/wording.ts';
import type { Commit } from '../consequences.ts';
import { EventObserver } from '../event-observer.ts';
import type { Move } from '../moves.ts';
import type { Happening } from '../worker.ts';
import type { Observer, Program, Remark, World } from '../world.ts';
import { knowsItIsCutOff, snapshot } from './snapshot.ts';
import { describeCall, describeOutcome, describePacket } from './wording.ts';

/** A step of a trace as it is first recorded, before the trace is cut down to what matters. */
export interface ToldStep extends TraceStep {
  /** Set if the step only reports messages as processed (receipts), or forwards them between an ATM and a bank. */
  readonly routine?: 'receipts' | 'forwarding' | undefined;
  /** The name of the student's function that decided this commit, or of the I/O call that made this step. */
  readonly by?: string | undefined;
}

type NarratedLine = { -readonly [Key in keyof ToldStep as Exclude<Key, 'state'>]: ToldStep[Key] };

/** Keeps the trace of a long run that passed to a size that a page can show. */
const maxTraceSteps = 2_000;
/** The trace of a failure is shortened afterwards, so this higher limit only stops a run that never ends. */
const maxFailureSteps = 20_000;

/** Describes a run in steps, up to the violation. Packets without messages appear only if a fault hits them. */
export class Narrator implements Observer {
  readonly steps: ToldStep[] = [];
  /** The index of the step during which a check found the violation, or -1 if none did. */
  caughtAt = -1;
  /** The ATMs that have had no answer for so long that they decide withdrawals alone. */
  readonly #cutOff = new Set<NodeId>();
  readonly #program: Program;
  readonly #world: World;
  readonly #property: Property | undefined;
  /** The steps recorded so far for the simulator action that is in progress. */
  #lines: NarratedLine[] = [];
  readonly #events: NodeEvent[] = [];
  /** What the student's code logged during this action, before the first of those steps. */
  #logged: string[] = [];
  #rule: Extract<Remark, { type: 'rule' }> | undefined;
  #packet: Packet | undefined;
  #isRetry = false;
  #worker = 0;
  #violated = false;
  #culprit: NarratedLine | undefined;
  #ended = false;

  constructor(program: Program, world: World, property?: Property) {
    this.#program = program;
    this.#world = world;
    this.#property = property;
    world.observers.push(new EventObserver(world.network, (event) => this.#events.push(event)));
    program.listen?.((remark) => this.#hear(remark));
  }

  moving(move: Move, packet?: Packet): void {
    this.#lines = [];
    this.#logged = [];
    this.#rule = undefined;
    this.#events.length = 0;
    this.#packet = packet;
    this.#isRetry = move.type === 'request' && this.#world.callers.has(move.caller);
    this.#worker = 'worker' in move ? move.worker : 0;
  }

  happened(happening: Happening): void {
    const line = this.#tellHappening(happening);
    if (!line) return;
    if (line.kind === 'commit' && this.#rule) Object.assign(line, { by: this.#rule.name, line: this.#rule.line });
    this.#lines.push(line);
  }

  #hear(remark: Remark): void {
    const last = this.#lines.at(-1);
    if (remark.type === 'rule') {
      this.#rule = remark;
    } else if (remark.type === 'line') {
      for (const line of this.#lines) {
        if (line.kind !== 'call' && !line.line) Object.assign(line, { by: remark.name, line: remark.line });
      }
    } else if (remark.type === 'log') {
      const logged = `${this.#name(remark.node)} logs: ${remark.text}`;
      if (last) last.logged = [...(last.logged ?? []), logged];
      else this.#logged.push(logged);
    } else {
      const { type: kind, node, label, text } = remark;
      this.#lines.push({ kind, node, label, text: `${this.#name(node)} ${text}` });
    }
  }

  violated({ property }: Violation): void {
    if (property !== this.#property) return;
    this.#violated = true;
    this.#culprit = this.#lines.at(-1);
  }

  moved(move: Move): void {
    if (this.#ended) return;
    const own = [this.#tellMove(move) ?? [], this.#tellSilence(move) ?? []].flat();
    const before: NarratedLine | undefined = own[0] ?? this.steps.at(-1);
    if (before && this.#logged.length > 0) before.logged = [...(before.logged ?? []), ...this.#logged];
    // List the commit first, and then the fault that kept the node from learning of it.
    const lines =
      move.type === 'unknown-commit'
        ? this.#lines.toSpliced(Number(this.#lines[0]?.kind === 'commit'), 0, ...own)
        : [...own, ...this.#lines];
    if (lines.length > 0) {
      const state = snapshot(this.#program, this.#world);
      for (const line of lines) this.steps.push({ ...line, events: this.#events.splice(0), state });
    }
    if (this.#violated && lines.length > 0)
      this.caughtAt = this.steps.length - lines.length + Math.max(0, lines.indexOf(this.#culprit as NarratedLine));
    this.#ended = this.#violated || this.steps.length >= (this.#property ? maxFailureSteps : maxTraceSteps);
  }

  #name(node: NodeId): string {
    const name = this.#world.ledgers.name(node);
    return this.#worker > 0 ? `${name}'s second worker` : name;
  }

  #tellMove(move: Move): NarratedLine | undefined {
    if (move.type === 'restore') {
      const whose = move.nodes.length === this.#world.simulatedNodes.size ? 'every node' : move.nodes.join(', ');
      return { kind: 'fault', node: null, label: `restore of ${whose}`, text: `The backup is put back at ${whose}.` };
    }
    if (!('node' in move)) {
      return move.type === 'backup'
        ? { kind: 'repair', node: null, label: 'backup', text: 'Every database is backed up.' }
        : { kind: 'fault', node: null, label: 'broker wiped', text: 'The broker loses every job that it holds.' };
    }
    const { node } = move;
    const name = this.#name(node);
    const line = (kind: NarratedLine['kind'], label: string, text: string): NarratedLine => ({
      kind,
      node,
      label,
      text,
    });
    const packet = this.#packet && describePacket(this.#world.network, this.#packet);
    switch (move.type) {
      case 'request': {
        const call = describeCall(move.call);
        return line('request', call, `${this.#isRetry ? 'The caller again' : 'A caller'} asks ${name} to ${call}.`);
      }
      case 'deliver':
        if (!this.#packet || !carriesMessages(this.#packet)) return undefined;
        return {
          ...line('deliver', `${packet}`, `${name} receives ${packet}.`),
          peer: move.from,
          routine: this.#routineOf(this.#packet),
        };
      case 'drop':
        return {
          ...line('fault', `loses ${packet}`, `The broker loses a job for ${name}: ${packet}.`),
          peer: move.from,
        };
      case 'duplicate':
        return {
          ...line('fault', `repeats ${packet}`, `The broker repeats a job for ${name}: ${packet}.`),
          peer: move.from,
        };
      case 'crash':
        return line('fault', 'crashes', `${name} crashes, and loses all that is not committed.`);
      case 'start':
        return line('repair', move.worker > 0 ? 'second worker starts' : 'restarts', `${name} starts.`);
      case 'cut':
        return line('fault', 'cut off', `${name} is cut off from the broker.`);
      case 'heal':
        return line('repair', 'reconnected', `${name} reaches the broker again.`);
      case 'failed-transaction':
        return line('fault', 'database error', `The database fails at ${name}, and nothing commits.`);
      case 'unknown-commit':
        return line('fault', 'commit not confirmed', `${name} never learns whether its transaction committed.`);
      case 'timer':
        if (!move.backgroundTask.startsWith('time-out ')) return undefined;
        return line('timer', move.backgroundTask, `The timer "${move.backgroundTask}" fires at ${name}.`);
      default:
        return undefined;
    }
  }

  /** Adds a step when an ATM starts to decide alone. The unanswered packets that cause it are not in the trace. */
  #tellSilence(move: Move): NarratedLine | undefined {
    if (!('worker' in move) || !findAtm(this.#world.network, move.node)) return undefined;
    const { node } = move;
    const wasCutOff = this.#cutOff.delete(node);
    if (!knowsItIsCutOff(this.#program, this.#world.simulatedNode(node))) return undefined;
    this.#cutOff.add(node);
    const text = `${node} has had no answer to its probes, and goes into partition mode.`;
    return wasCutOff ? undefined : { kind: 'timer', node, label: 'partition mode', text };
  }

  #tellHappening(happening: Happening): NarratedLine | undefined {
    const { network } = this.#world;
    switch (happening.type) {
      case 'committed': {
        const { node, task } = happening;
        const posts = happening.changes.entries.length > 0;
        const routine = task.type === 'packet' && !posts ? this.#routineOf(task.packet) : undefined;
        const label = describeCommit(network, happening).join('; ');
        return label
          ? { kind: 'commit', node, label, text: `${this.#name(node)} commits: ${label}.`, routine }
          : undefined;
      }
      case 'sent': {
        const { from: node, to: peer } = happening.packet;
        if (happening.isCopy || !carriesMessages(happening.packet)) return undefined;
        const label = describePacket(network, happening.packet);
        const text = `${this.#name(node)} hands ${label} to the broker.`;
        return { kind: 'send', node, peer, label, text, routine: this.#routineOf(happening.packet) };
      }
      case 'answered': {
        const { node } = happening.request;
        const label = describeOutcome(happening.outcome);
        return { kind: 'reply', node, label, text: `${this.#name(node)} answers the caller: ${label}.` };
      }
      case 'unanswered':
        return { kind: 'reply', node: happening.request.node, label: 'error', text: 'The caller gets an error.' };
      case 'threw': {
        const { node } = happening;
        // A note from the student's code already says where it failed and why, so add no second step.
        if (this.#lines.at(-1)?.kind === 'note') return undefined;
        return { kind: 'fault', node, label: 'handler fails', text: `A handler of ${this.#name(node)} fails.` };
      }
      default:
        return undefined;
    }
  }

  #routineOf(packet: Packet): NarratedLine['routine'] {
    if (!carriesMessages(packet)) return undefined;
    const { clearing } = this.#world.network;
    const others = packet.messages.filter(({ message }) => message.kind !== 'receipt');
    if (others.length === 0) return 'receipts';
    const isPassedOn =
      packet.to === clearing && others.every(({ message }) => 'atm' in message && message.bank !== clearing);
    return isPassedOn ? 'forwarding' : undefined;
  }
}

/** What a transaction wrote, a few words for each thing. Empty if it wrote nothing worth telling. */
export function describeCommit(network: Network, { node, task, before, changes }: Commit): string[] {
  const event = viewOfCommit(network, node, before, changes);
  if (event) return factsOf(event);
  return task.type === 'packet' && carriesMessages(task.packet) ? ['applies nothing'] : [];
}
