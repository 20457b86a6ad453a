import { properties } from '../../model/guarantees.ts';
import type { Trace } from '../trace.ts';

export function headline({ violation }: Trace): string {
  return violation?.message ?? 'Every guarantee held.';
}

/** The sentences that follow the steps. */
export function conclusion({ violation, damage }: Trace): string[] {
  return [
    ...(violation ? [`Broken (${violation.property}): ${properties[violation.property]}.`] : []),
    ...(damage.length > 0 ? [`Once the faults stop: ${damage.join('; ')}.`] : []),
  ];
}

export const blameNote = 'it goes wrong here';

/** A long trace is shown by its two ends, and by what surrounds the step that went wrong. */
const stepsShownTogether = 8;

/** What went wrong, and the numbered steps that led there. */
export function traceText(trace: Trace, makeSafe = (line: string): string => line): string {
  const { length } = trace.steps;
  const landmarks = [0, trace.steps.findIndex(({ violates }) => violates), length - 1];
  const isShown = (index: number): boolean =>
    !trace.violation ||
    length <= 5 * stepsShownTogether ||
    landmarks.some((at) => Math.abs(at - index) < stepsShownTogether);
  const steps = trace.steps.flatMap(({ text, violates }, index) => {
    const number = String(index + 1).padStart(String(length).length);
    if (isShown(index)) return `  ${number}. ${text}${violates ? `  <-- ${blameNote}` : ''}`;
    return isShown(index - 1) ? '  ...' : [];
  });
  return [[headline(trace)], steps, conclusion(trace)]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map(makeSafe).join('\n'))
    .join('\n\n');
}
