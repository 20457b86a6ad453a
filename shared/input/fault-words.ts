import { didYouMean } from '../api/suggest.ts';
import type { Fault } from '../model/faults.ts';

type Field = 'node' | 'point' | 'queue' | 'rate';

/** The words that must follow each type of fault, as in `crash-at A apply:after-commit`. */
const faultFields: Record<Fault['type'], readonly Field[]> = {
  kill: ['node'],
  stop: ['node'],
  start: ['node'],
  pause: ['node'],
  resume: ['node'],
  'crash-at': ['node', 'point'],
  cut: ['node'],
  heal: ['node'],
  drop: ['queue', 'rate'],
  duplicate: ['queue', 'rate'],
  delay: ['queue', 'rate'],
  'wipe-broker': [],
};

const isFaultType = (typed: string): typed is Fault['type'] => Object.hasOwn(faultFields, typed);

/** How a fault is written, for help and error messages, such as `crash-at NODE POINT`. */
export function faultUsage(type: Fault['type']): string {
  return [type, ...faultFields[type].map((field) => field.toUpperCase())].join(' ');
}

/**
 * Turns words such as `kill A` into named fields. Node and queue names are not checked here. On a mistake it returns
 * `problem`, the end of a sentence that starts with the typed words.
 */
export function readFaultWords([type = '', ...details]: readonly string[]):
  | { readonly fields: Record<string, string | undefined> }
  | { readonly problem: string } {
  if (!isFaultType(type)) {
    const types = Object.keys(faultFields);
    const suggestion = didYouMean(type, types);
    return { problem: suggestion ? `is unknown.${suggestion}` : `must start with one of ${types.join(', ')}` };
  }
  const names = faultFields[type];
  if (details.length !== names.length) return { problem: `must have the form ${faultUsage(type)}` };
  return { fields: { type, ...Object.fromEntries(names.map((name, index) => [name, details[index]])) } };
}

/** `0.5` or `50%`. Undefined for anything that is not a share from 0 to 1. */
export function readRate(typed: string): number | undefined {
  const [, digits, percent] = /^(\d{1,20}(?:\.\d{0,20})?|\.\d{1,20}) ?(%?)$/.exec(typed) ?? [];
  const rate = Number(digits) / (percent ? 100 : 1);
  return rate <= 1 ? rate : undefined;
}
