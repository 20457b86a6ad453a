import type { NodeId } from '../../model/network.ts';
import type { Trace, TraceStep } from '../trace.ts';
import { headline } from './text.ts';

/** A trace as a sequence diagram, before it is drawn. Columns are counted from 0. */
export interface Sequence {
  readonly title: string;
  readonly columns: readonly string[];
  readonly rows: readonly Row[];
}

/** One step of the diagram: an arrow between two columns, or a note if `from` and `to` are the same. */
export interface Row {
  readonly number: number;
  readonly step: Pick<TraceStep, 'kind' | 'text' | 'violates'>;
  readonly from: number;
  readonly to: number;
  readonly lines: readonly string[];
}

/** Lays out a trace, with columns for the caller, the clearing bank, the broker and each other node that takes part. */
export function sequenceOf(trace: Trace): Sequence {
  const { nodes, steps } = trace;
  const active = nodes.filter(({ id }) => steps.some(({ node, peer }) => node === id || peer === id));
  const clearing = active.filter(({ role }) => role === 'clearing');
  const others = active.filter(({ role }) => role !== 'clearing');
  const places = ['caller', ...clearing, 'broker', ...others] as const;
  const broker = places.indexOf('broker');
  const columnOf = (node: NodeId | null): number =>
    node === null ? broker : places.findIndex((place) => typeof place === 'object' && place.id === node);

  const rows = steps.map((step, index): Row => {
    const own = columnOf(step.node);
    const ends = { request: [0, own], reply: [own, 0], send: [own, broker], deliver: [broker, own] };
    const inBroker = step.kind === 'fault' && step.peer !== undefined;
    const [from = own, to = own] = inBroker ? [broker, broker] : (ends[step.kind as keyof typeof ends] ?? []);
    return { number: index + 1, step, from, to, lines: step.kind === 'commit' ? step.label.split('; ') : [step.label] };
  });
  const columns = places.map((place) => {
    if (typeof place === 'string') return place === 'caller' ? 'Caller' : 'Broker';
    return place.role === 'atm' ? place.id : `Bank ${place.id}`;
  });
  return { title: headline(trace), columns, rows };
}
