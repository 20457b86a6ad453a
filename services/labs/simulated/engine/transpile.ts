import { transform } from 'sucrase';
import { StudentError } from './student-error.ts';

/** Strips types and turns imports and exports into `require` and `exports`. Every line keeps its number. */
export function transpile(source: string): string {
  try {
    return transform(source, { transforms: ['typescript', 'imports'], disableESTransforms: true }).code;
  } catch (error) {
    const { message, pos, loc } = error as Error & { pos?: number; loc?: { line: number } };
    // The parser blames any error in the body of `(books) => …` on the arrow. Parsed alone, the body shows its own.
    if (pos !== undefined && source.startsWith('=>', pos)) {
      transpile('\n'.repeat((loc?.line ?? 1) - 1) + source.slice(pos + '=>'.length));
    }
    throw new StudentError(`Syntax error: ${message.replace(/ \(\d+:\d+\)$/, '')}`, loc?.line);
  }
}
