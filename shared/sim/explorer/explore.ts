import { allProperties, type Property } from '../../model/guarantees.ts';
import type { NetworkDefinition, NodeId } from '../../model/network.ts';
import type { Call } from '../calls.ts';
import type { Setup } from '../moves.ts';
import { type Failure, failuresOf, finish, replay, startWorkers } from '../replay.ts';
import { Scheduler } from '../scheduler.ts';
import type { Program } from '../world.ts';
import { World } from '../world.ts';
import {
  allowances,
  type Bounds,
  completeBounds,
  defaultMaxStates,
  isNoMore,
  nothingSpent,
  type Spent,
} from './bounds.ts';
import { explorerToken } from './node-graph.ts';
import { keyOf, type State, StateSpace, type Successor, type Transition } from './state-space.ts';

/**
 * After a first failure the search goes on for this many states, because a failure that is easier to understand is
 * often near.
 */
const defaultEncoreStates = 5_000;
const statesPerProgress = 4_096;

export interface ExplorationOptions {
  readonly network: NetworkDefinition;
  /** The requests to make. They start in this order, and none waits for the answer to another. */
  readonly calls: readonly Call[];
  readonly secondWorkers?: readonly NodeId[] | undefined;
  readonly bounds: Partial<Bounds>;
  /** The nodes that may crash, be preempted or meet a database fault. All, unless given. */
  readonly faultsAt?: readonly NodeId[] | undefined;
  readonly maxStates?: number | undefined;
  readonly encoreStates?: number | undefined;
  /** The guarantees to check. The default is all of them. */
  readonly properties?: readonly Property[] | undefined;
  /** Keep searching after a failure, until every guarantee has been broken or no states are left. */
  readonly keepGoing?: boolean | undefined;
  /** Set if the handlers may keep state outside the node, as in a module variable. The search is then slower. */
  readonly moduleState?: boolean | undefined;
  /** Return false to stop the search. */
  readonly onProgress?: ((states: number, faults: number) => unknown) | undefined;
}

export interface Exploration {
  readonly ok: boolean;
  /** How many distinct states of the whole network were visited. */
  readonly states: number;
  /** Every run within the bounds was covered. */
  readonly complete: boolean;
  /**
   * Every run with up to this many faults was tried, even if the search is incomplete. -1 if not even 0 was finished.
   */
  readonly faultsCovered: number;
  readonly bounds: Bounds;
  /** One failure for each broken guarantee, the most informative first. Each has the fewest faults that break it. */
  readonly failures: readonly Failure[];
}

interface PathToState {
  readonly previous: PathToState | null;
  readonly actions: readonly Transition[];
}

interface Visited {
  readonly state: State;
  readonly spent: Spent;
  readonly trail: PathToState | null;
}

/** Tries every run within the bounds: first all with no fault, then all with one, and so on. */
export function explore(program: Program, options: ExplorationOptions): Exploration {
  return new SearchState(program, options).run();
}

class SearchState {
  readonly #program: Program;
  readonly #options: ExplorationOptions;
  readonly #setup: Setup;
  readonly #bounds: Bounds;
  readonly #space: StateSpace;
  /** For each visited state, the faults used to reach it. Several are kept if none has the fewest of every kind. */
  readonly #costs = new Map<string, readonly Spent[]>();
  readonly #endings = new Set<string>();
  readonly #failures = new Map<Property, Failure>();
  readonly #unbroken: Set<Property>;
  #stateLimit: number;
  #layer: Visited[] = [];
  #faults = 0;
  #faultsCovered = -1;
  #complete = true;

  constructor(program: Program, options: ExplorationOptions) {
    this.#program = program;
    this.#options = options;
    this.#setup = { network: options.network, secondWorkers: options.secondWorkers };
    this.#bounds = completeBounds(options.bounds);
    this.#space = new StateSpace(program, this.#setup, options.calls, options.moduleState ?? false);
    this.#unbroken = new Set(options.properties ?? allProperties);
    this.#stateLimit = options.maxStates ?? defaultMaxStates;
  }

  run(): Exploration {
    this.#visit({ ...this.#space.start, actions: [], violations: [] }, null, nothingSpent);
    this.#judge(null);
    this.#closeLayer();
    while (this.#faults < this.#bounds.faults && this.#layer.length > 0 && !this.#mustStop()) {
      this.#openLayer();
      this.#closeLayer();
    }
    const failures = allProperties.flatMap((property) => this.#failures.get(property) ?? []);
    const ok = failures.length === 0;
    return {
      ok,
      states: this.#costs.size,
      complete: this.#complete,
      faultsCovered: this.#complete ? this.#bounds.faults : this.#faultsCovered,
      bounds: this.#bounds,
      failures,
    };
  }

  /**
   * Starts the next layer of the search (all states with the same number of faults) by adding a fault to each state.
   */
  #openLayer(): void {
    const previous = this.#layer;
    this.#layer = [];
    this.#faults++;
    const interned = new Map<string, Spent>();
    for (const { state, spent, trail } of previous) {
      if (this.#mustStop()) return;
      for (const allowance of allowances) {
        if (spent[allowance] >= this.#bounds[allowance]) continue;
        const key = String(allowances.map((name) => spent[name] + Number(name === allowance)));
        const more = interned.get(key) ?? { ...spent, [allowance]: spent[allowance] + 1 };
        interned.set(key, more);
        this.#space.forEachFault(
          state,
          allowance,
          (successor) => this.#visit(successor, trail, more),
          this.#options.faultsAt,
        );
      }
    }
  }

  /** Adds every state that needs no further fault. Breadth first, so that an endless handler cannot trap the search. */
  #closeLayer(): void {
    for (const { state, spent, trail } of this.#layer) {
      if (this.#mustStop()) return;
      this.#space.forEachFree(state, (successor) => this.#visit(successor, trail, spent));
    }
    if (this.#complete) this.#faultsCovered = this.#faults;
  }

  #mustStop(): boolean {
    if (this.#costs.size < this.#stateLimit && this.#unbroken.size > 0) return false;
    this.#complete = false;
    return true;
  }

  #visit({ actions, violations, ...state }: Successor, previous: PathToState | null, spent: Spent): void {
    const trail = { previous, actions };
    const suspected = violations.find(({ property }) => this.#unbroken.has(property));
    if (suspected) {
      this.#judge(trail);
      // The replay should break the same guarantee. It can differ only if the handlers keep state that the explorer
      // cannot see, and then the search may have missed runs too.
      if (this.#unbroken.has(suspected.property)) this.#complete = false;
    }
    const key = keyOf(state);
    const costs = this.#costs.get(key);
    if (costs?.some((cost) => isNoMore(cost, spent))) return;
    this.#costs.set(key, costs ? [...costs, spent] : [spent]);
    this.#layer.push({ state, spent, trail });
    if (costs) return;
    if (this.#space.isQuiet(state) && this.#isNewEnding(state)) this.#judge(trail);
    const { size } = this.#costs;
    if (size % statesPerProgress === 0 && this.#options.onProgress?.(size, this.#faults) === false)
      this.#stateLimit = size;
  }

  /** Whether this end state is still unchecked. With all messages processed, only the databases and callers matter. */
  #isNewEnding(state: State): boolean {
    if (!this.#space.isDrained(state)) return true;
    const { size } = this.#endings;
    return this.#endings.add(`${state.simulatedNodes.map(({ storeId }) => storeId)} ${state.callers}`).size > size;
  }

  /** Replays the path to a state in the full simulator, lets the run finish, and records the guarantees it breaks. */
  #judge(trail: PathToState | null): void {
    const path: Transition[] = [];
    for (let at = trail; at; at = at.previous) path.unshift(...at.actions);
    const world = new World(this.#program, this.#setup);
    for (const simulatedNode of world.simulatedNodes.values()) simulatedNode.fixedToken = explorerToken;
    startWorkers(world);
    world.moves = [];
    for (const action of path) this.#act(world, action);
    const script = { setup: this.#setup, moves: [...world.moves] };
    finish(new Scheduler(world));
    if (failuresOf(world, [...this.#unbroken]).length === 0) return;

    for (const { violation } of failuresOf(replay(this.#program, script), [...this.#unbroken])) {
      this.#failures.set(violation.property, { violation, script });
      this.#unbroken.delete(violation.property);
    }
    if (!this.#options.keepGoing)
      this.#stateLimit = Math.min(
        this.#stateLimit,
        this.#costs.size + (this.#options.encoreStates ?? defaultEncoreStates),
      );
  }

  #act(world: World, action: Transition): void {
    if (!('packet' in action)) {
      world.apply(action);
      return;
    }
    const { fingerprints } = this.#space;
    const wanted = fingerprints.ofPacket(action.packet);
    const packet = world.broker.inbox(action.packet.to).find((other) => fingerprints.ofPacket(other) === wanted);
    const move = packet && world.broker.moveFor(action.type, packet, 'worker' in action ? action.worker : 0);
    if (move) world.apply(move);
  }
}
