import { InvalidArgumentError, Option } from 'commander';

export const defaultPort = 8080;
export const defaultUrl = `http://127.0.0.1:${defaultPort}`;

export interface JsonOptions {
  readonly json?: boolean;
}

export function jsonOption(): Option {
  return new Option('--json', 'print JSON for programs to read');
}

export function dataOption(): Option {
  return new Option('--data <directory>', 'where the data is kept').default('.queuebank');
}

export function handlersOption(): Option {
  return new Option(
    '--handlers <file>',
    "a JavaScript module whose default export replaces some of the protocol's handlers",
  );
}

/** Makes a parser for an option that takes a whole number. `10_000` and `10,000` are accepted too. */
export function wholeNumber(least = 0, most = Number.MAX_SAFE_INTEGER): (typed: string) => number {
  return (typed) => {
    const value = /^(\d+|\d{1,3}([,_]\d{3})+)$/.test(typed) ? Number(typed.replace(/[,_]/g, '')) : Number.NaN;
    if (value >= least && value <= most) return value;
    const unbounded = most === Number.MAX_SAFE_INTEGER && !(value > most);
    throw new InvalidArgumentError(
      `It must be a whole number${unbounded ? `, at least ${least}` : ` from ${least} to ${most}`}.`,
    );
  };
}

/** Parses an option that takes a number of seconds, such as `30`, `0.5` or `2s`. */
export function seconds(typed: string): number {
  if (/^(\d{1,6}(\.\d+)?|\.\d+)s?$/.test(typed)) return Number.parseFloat(typed);
  throw new InvalidArgumentError('It must be a number of seconds, such as 30 or 0.5.');
}

/** Makes a parser for an option that takes "none", or some of `words` with commas between them. */
export function someOf<Word extends string>(words: readonly Word[]): (typed: string) => Word[] {
  return (typed) => {
    const chosen = typed === 'none' ? [] : (typed.split(',').map((word) => word.trim()) as Word[]);
    if (chosen.every((word) => words.includes(word))) return [...new Set(chosen)];
    throw new InvalidArgumentError(`It must be none, or a list with commas of ${words.join(', ')}.`);
  };
}
