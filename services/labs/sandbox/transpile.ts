import { transform } from 'sucrase';
import { StudentError } from './student-error.ts';

/** Strips types and turns imports and exports into `require` and `exports`. Every line keeps its number. */
export function transpile(source: string): string {
  try {
    return transform(source, { transforms: ['typescript', 'imports'], disableESTransforms: true }).code;
  } catch (error) {
    const { message, loc } = error as Error & { loc?: { line: number } };
    throw new StudentError(`Syntax error: ${message.replace(/ \(\d+:\d+\)$/, '')}`, loc?.line);
  }
}
