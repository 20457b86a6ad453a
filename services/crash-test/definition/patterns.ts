// The two kinds of pattern that a test's file can hold: a name with `*`, and a placeholder such as `{{order.body.id}}`.

/** The source of a regular expression for a pattern in which `*` stands for any text. */
export function wildcardSource(pattern: string): string {
  return pattern.replace(/[^\w*]/g, '\\$&').replace(/\*+/g, '.*');
}

export function matchesWildcard(pattern: string, text: string): boolean {
  return new RegExp(`^${wildcardSource(pattern)}$`, 's').test(text);
}

const placeholder = /\{\{ *([A-Za-z][\w-]*)((?:\.[\w-]+)*) *\}\}/g;

/** A placeholder names a value that is not there. The message is the placeholder. */
export class MissingValue extends Error {}

/** The first word of each placeholder, anywhere inside `template`. */
export function namesUsedIn(template: unknown): string[] {
  return [...JSON.stringify(template).matchAll(placeholder)].map(([, name = '']) => name);
}

/**
 * Replaces the placeholders in all the texts inside `template`. One whose first word is not in `values` stays as it is,
 * since the worker may have templates of its own. A text that is a single placeholder becomes the value, with its type.
 */
export function fillIn(template: unknown, values: Readonly<Record<string, unknown>>): unknown {
  if (Array.isArray(template)) return template.map((item) => fillIn(item, values));
  if (typeof template === 'object' && template !== null && !('toJSON' in template))
    return Object.fromEntries(Object.entries(template).map(([key, item]) => [key, fillIn(item, values)]));
  if (typeof template !== 'string') return template;

  const valueFor = (typed: string, name = '', path = ''): unknown => {
    if (!Object.hasOwn(values, name)) return typed;
    const keys = path.split('.').slice(1);
    const value = keys.reduce((outer, key) => (outer as Record<string, unknown> | undefined)?.[key], values[name]);
    if (value === undefined) throw new MissingValue(typed);
    return value;
  };
  const [first] = template.matchAll(placeholder);
  if (first?.[0] === template) return valueFor(template, first[1], first[2]);
  return template.replace(placeholder, (typed, name, path) => asText(valueFor(typed, name, path)));
}

export const asText = (value: unknown): string => (typeof value === 'string' ? value : (JSON.stringify(value) ?? ''));
