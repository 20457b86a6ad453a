import { properties } from '../properties.ts';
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

/** What went wrong, and the numbered steps that led there. */
export function traceText(trace: Trace, makeSafe = (line: string): string => line): string {
  const width = String(trace.steps.length).length;
  const steps = trace.steps.map(({ text }, index) => `  ${String(index + 1).padStart(width)}. ${text}`);
  return [[headline(trace)], steps, conclusion(trace)]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map(makeSafe).join('\n'))
    .join('\n\n');
}
