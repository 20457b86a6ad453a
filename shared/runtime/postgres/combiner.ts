import type { Statement } from './database.ts';

/** A whole statement, whose parameters count from $1. */
export interface Part extends Statement {
  readonly values: readonly unknown[];
}

type Combine = (parts: readonly Part[]) => [Statement, unknown[]];

/**
 * Makes one statement of several: for a lone request, each statement costs more than the rows that it touches.
 * `join` gets the parts' texts, with their parameters renumbered.
 */
export function combiner(name: string, join: (texts: string[]) => string): Combine {
  const made = new Map<string, Statement>();
  return (parts) => {
    const key = parts.map((part) => part.name).join();
    const statement = made.get(key) ?? { name: `${name}-${made.size}`, text: join(renumbered(parts)) };
    made.set(key, statement);
    return [statement, parts.flatMap((part) => part.values)];
  };
}

function renumbered(parts: readonly Part[]): string[] {
  let used = 0;
  return parts.map(({ text, values }) => {
    const before = used;
    used += values.length;
    return text.replace(/\$(\d+)/g, (_, number) => `$${before + Number(number)}`);
  });
}
