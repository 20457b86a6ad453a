import type { ScenarioResult, StepResult } from '../../../shared/scenario/run-scenario.ts';
import { colour, plural, terminalSafe } from './text.ts';

const indent = ' '.repeat(6);

export function describeStep({ ok, line, action, answer, say, error, comparisons = [] }: StepResult): string {
  const heading = terminalSafe(`${action}${answer ? `: ${answer}` : ''}${!ok && line ? ` (line ${line})` : ''}`);
  const details = [
    // A step's `say` describes what should happen, so it is printed only if the step passed.
    ...(say && ok ? [colour.dim(terminalSafe(say))] : []),
    ...comparisons.map(({ subject, wanted, found, ok: matches }) =>
      matches
        ? terminalSafe(`${subject}: ${found}`)
        : colour.red(terminalSafe(`${subject}: wanted ${wanted}, found ${found}`)),
    ),
    ...(error ? [colour.red(terminalSafe(error))] : []),
  ];
  return [`${ok ? colour.green('ok  ') : colour.red('FAIL')}  ${heading}`, ...details].join(`\n${indent}`);
}

export function describeResult({ ok, steps, violations }: ScenarioResult): string {
  if (ok) return colour.green(`Passed ${plural(steps.length, 'step')} and the audit.`);
  const failed = steps.filter((step) => !step.ok).length;
  const audit = violations.length > 0 ? `found ${plural(violations.length, 'violation')}:` : 'is clean.';
  return [colour.red(`Failed ${plural(failed, 'step')}. The audit ${audit}`), ...violations.map(terminalSafe)].join(
    `\n${indent}`,
  );
}
