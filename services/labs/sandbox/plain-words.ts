// The engine notes its place only at some instructions, so the line that it gives may be an earlier one.
export const endless = 'This code runs too long. Is there an endless loop at this line, or just after it?';

const translations: readonly (readonly [RegExp, string])[] = [
  [/^interrupted$/, endless],
  [/^(out of memory|threw null|string too long|invalid string length)/i, 'This code uses too much memory.'],
  [/^(stack overflow|Maximum call stack)/, 'Calls are nested too deeply. Is it an endless recursion?'],
  [/^cannot convert BigInt to number/i, 'Amounts are bigints, which do not mix with numbers. Write 2n for 2.'],
  [
    /^unexpected 'yield' keyword/,
    'yield* works only directly in a function*. The function given to transact or read cannot yield.',
  ],
];

/** What a student is told in place of a message of the engine, if that one would not help. */
export function inPlainWords(engineMessage: string): string | undefined {
  return translations.find(([pattern]) => pattern.test(engineMessage))?.[1];
}
