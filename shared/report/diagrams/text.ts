import { properties } from '../../model/guarantees.ts';
import type { Trace } from '../trace.ts';

export function headline({ violation }: Trace): string {
  return violation?.message ?? 'Every guarantee held.';
}

/** The closing sentences of a report: which guarantee broke, what was expected, and where the money ended up. */
export function conclusion({ violation, damage, lab, expected }: Trace): string[] {
  return [
    ...(violation && !lab ? [`Broken (${violation.property}): ${properties[violation.property]}.`] : []),
    ...(expected ? [`Expected: ${expected}`] : []),
    ...(damage.length > 0 ? [`Once the faults stop: ${damage.join('; ')}.`] : []),
  ];
}

export const blameNote = 'it goes wrong here';

/** A long trace is cut to this many steps at each end, and on each side of the step that went wrong. */
const stepsShownTogether = 8;

/** What went wrong, and the numbered steps that led there. */
export function traceText(trace: Trace, makeSafe = (line: string): string => line): string {
  const { length } = trace.steps;
  const landmarks = [0, trace.steps.findIndex(({ violates }) => violates), length - 1];
  const isShown = (index: number): boolean =>
    !trace.violation ||
    length <= 5 * stepsShownTogether ||
    landmarks.some((at) => Math.abs(at - index) < stepsShownTogether);
  const steps = numbered(trace.steps.map(({ text, violates }) => (violates ? `${text}  <-- ${blameNote}` : text)));
  const shown = steps.flatMap((line, index) => {
    if (!isShown(index)) return isShown(index - 1) ? '  ...' : [];
    return [line, ...(trace.steps[index]?.logged ?? []).map((logged) => `        | ${logged}`)];
  });
  return paragraphs([[headline(trace)], shown, conclusion(trace)].map((lines) => lines.map(makeSafe)));
}

export function numbered(steps: readonly string[]): string[] {
  const width = String(steps.length).length;
  return steps.map((text, index) => `  ${String(index + 1).padStart(width)}. ${text}`);
}

/** Joins groups of lines, with an empty line between two groups. */
export function paragraphs(groups: readonly (readonly string[])[]): string {
  return groups.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n');
}
