import { z } from 'zod';
import { type CrashPoint, crashPoints } from '../model/crash-points.ts';
import { type Fault, misdeliveryTypes, nodeFaultTypes } from '../model/faults.ts';
import { findAtm, type Network, type NodeId, nodesOf, queuesOf } from '../model/network.ts';
import { text } from './fields.ts';
import { didYouMean, noSuch } from './suggest.ts';

const faultTypes = [...nodeFaultTypes, 'crash-at', ...misdeliveryTypes, 'wipe-broker'] as const;

function notOneOf(typed: unknown, known: readonly string[]): string {
  const suggestion = typeof typed === 'string' ? didYouMean(typed, known) : '';
  return `must be one of ${known.join(', ')}${suggestion && `.${suggestion}`}`;
}

const rateRule = 'must be a number from 0 to 1';

function faultOf<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys' ? noSuch('key', issue.keys[0] ?? '', Object.keys(shape)) : undefined,
  });
}

export const faultBody = z.discriminatedUnion(
  'type',
  [
    faultOf({ type: z.enum(nodeFaultTypes), node: text }),
    faultOf({
      type: z.literal('crash-at'),
      node: text,
      point: z.enum(crashPoints, { error: ({ input }) => notOneOf(input, crashPoints) }),
    }),
    faultOf({
      type: z.enum(misdeliveryTypes),
      queue: text,
      rate: z.number(rateRule).min(0, rateRule).max(1, rateRule),
    }),
    faultOf({ type: z.literal('wipe-broker') }),
  ],
  {
    error: ({ input }) =>
      typeof input === 'object' && input !== null
        ? notOneOf((input as { type?: unknown }).type, faultTypes)
        : 'must be an object with a type',
  },
) satisfies z.ZodType<Fault>;

export const faultView = z.object({
  ok: z.literal(true),
  fault: faultBody,
  warning: z.string().optional().meta({ description: 'Why this fault will have no effect' }),
});

export const repairView = z.object({
  ok: z.boolean().meta({ description: 'Nothing remains' }),
  lifted: z.array(faultBody).meta({ description: 'The faults that were in force, and have ended' }),
  remaining: z.array(z.string()).meta({ description: 'What could not be cured, such as a stopped container' }),
});

export type RepairView = z.infer<typeof repairView>;
export type FaultView = z.infer<typeof faultView>;

/** Why a well-formed fault makes no sense in this network, as a sentence, or null if it does. */
export function faultProblem(fault: Fault, network: Network): string | null {
  if ('queue' in fault) {
    const names = queuesOf(network).map((queue) => queue.name);
    return names.includes(fault.queue) ? null : noSuch('queue', fault.queue, names);
  }
  if (!('node' in fault)) return null;
  if (!nodesOf(network).includes(fault.node)) return noSuch('node', fault.node, nodesOf(network));
  return null;
}

/** The crash points (moments at which a test can kill a node) that this node ever passes. Others never fire. */
export function reachablePoints(network: Network, node: NodeId): CrashPoint[] {
  return crashPoints.filter((point) => {
    if (point.startsWith('submit') || point.startsWith('release')) return node === network.clearing;
    return !point.startsWith('dispense') || findAtm(network, node) !== undefined;
  });
}
