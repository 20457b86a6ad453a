import {
  type AliasEvent,
  COLLECTION_STYLE,
  EVENT_ID,
  type Event,
  getScalarValue,
  type MappingEvent,
  parseEvents,
  SCALAR_STYLE,
  type ScalarEvent,
  YAMLException,
} from 'js-yaml';
import { quote } from '../api/suggest.ts';
import { fileLimits } from './file-limits.ts';

// Parses YAML from the parser's low-level events, because a normally loaded document loses two things that we need:
// where each value stood in the file, and how a number was spelled. Every scalar stays text.

export type YamlValue = string | null | YamlValue[] | YamlMapping;
export type YamlMapping = { [key: string]: YamlValue };

export interface YamlTree {
  readonly root: YamlValue;
  /** For each list and mapping, where in the text each of its items or keys starts. */
  readonly offsets: ReadonlyMap<object, Readonly<Record<string | number, number>>>;
  /** For each list and mapping, the items or keys whose text was quoted, and so is no number or flag. */
  readonly quoted: ReadonlyMap<object, ReadonlySet<string>>;
}

/** Throws a `YAMLException` that knows its line. */
export function parseYamlTree(text: string): YamlTree {
  const separators = /[,:[{?]|-\s|^\.\.\./gm;
  for (let count = 0; separators.test(text); count++) {
    if (count >= fileLimits.maxSeparators)
      YAMLException.throwAt(text, separators.lastIndex, 'The file holds too many values');
  }
  return new TreeBuilder(text).build();
}

class TreeBuilder {
  readonly #text: string;
  readonly #events: Event[];
  readonly #offsets = new Map<object, Record<string | number, number>>();
  readonly #quoted = new Map<object, Set<string>>();
  readonly #anchors = new Map<string, { value: YamlValue; size: number; quoted: boolean }>();
  #lastWasQuoted = false;
  #next = 0;
  #lastOffset = 0;
  #aliasedValues = 0;

  constructor(text: string) {
    this.#text = text;
    this.#events = parseEvents(text, { maxDepth: fileLimits.maxDepth });
  }

  build(): YamlTree {
    let root: YamlValue = null;
    // Each iteration reads one YAML document: its start, its value and its end. A stray `---` makes an empty one.
    for (; this.#next < this.#events.length; this.#next++) {
      this.#next++;
      const offset = this.#offset();
      const value = this.#value();
      if (value !== null && root !== null) this.#fail(offset, 'A second document starts here. Keep one to a file');
      root ??= value;
    }
    return { root, offsets: this.#offsets, quoted: this.#quoted };
  }

  #value(): YamlValue {
    const before = this.#next + this.#aliasedValues;
    const event = this.#events[this.#next++];
    if (!event || event.type === EVENT_ID.DOCUMENT || event.type === EVENT_ID.POP) throw new Error('Expected a value');
    if (event.type === EVENT_ID.ALIAS) return this.#alias(event);
    let value: YamlValue;
    if (event.type === EVENT_ID.SCALAR) value = this.#scalar(event);
    else value = event.type === EVENT_ID.MAPPING ? this.#mapping(event) : this.#list();
    this.#lastWasQuoted = event.type === EVENT_ID.SCALAR && event.style !== SCALAR_STYLE.PLAIN;
    if (event.anchorStart >= 0) {
      const size = this.#next + this.#aliasedValues - before;
      this.#anchors.set(this.#text.slice(event.anchorStart, event.anchorEnd), {
        value,
        size,
        quoted: this.#lastWasQuoted,
      });
    }
    return value;
  }

  #scalar(event: ScalarEvent): string | null {
    const value = getScalarValue(this.#text, event);
    return event.style === SCALAR_STYLE.PLAIN && (value === '' || value === '~' || value === 'null') ? null : value;
  }

  #alias({ anchorStart, anchorEnd }: AliasEvent): YamlValue {
    const name = this.#text.slice(anchorStart, anchorEnd);
    const anchor = this.#anchors.get(name);
    if (!anchor) this.#fail(anchorStart, `No anchor ${quote(name)} is complete before this alias`);
    this.#aliasedValues += anchor.size;
    if (this.#aliasedValues > fileLimits.maxAliasedValues) {
      this.#fail(anchorStart, `Aliases stand for more than ${fileLimits.maxAliasedValues} values`);
    }
    this.#lastWasQuoted = anchor.quoted;
    return anchor.value;
  }

  #markQuoted(parent: object, key: string): void {
    this.#quoted.set(parent, (this.#quoted.get(parent) ?? new Set()).add(key));
  }

  #list(): YamlValue[] {
    const list: YamlValue[] = [];
    const offsets: Record<number, number> = {};
    while (!this.#atEnd()) {
      offsets[list.length] = this.#offset();
      list.push(this.#value());
      if (this.#lastWasQuoted) this.#markQuoted(list, String(list.length - 1));
    }
    this.#offsets.set(list, offsets);
    return list;
  }

  #mapping({ style }: MappingEvent): YamlMapping {
    const mapping: YamlMapping = {};
    const offsets: Record<string, number> = {};
    for (let keys = 0; !this.#atEnd(); keys++) {
      const offset = this.#offset();
      if (keys === fileLimits.maxMappingKeys) this.#fail(offset, `A mapping has at most ${keys} keys`);
      const key = this.#value();
      if (typeof key !== 'string' || key === '__proto__') this.#fail(offset, 'This cannot be a key');
      if (Object.hasOwn(offsets, key)) this.#fail(offset, `The key ${quote(key)} is given twice`);
      offsets[key] = offset;
      const value = style === COLLECTION_STYLE.FLOW ? this.#valueWithCommas() : this.#value();
      if (key === '<<') this.#merge(mapping, value, offset);
      else mapping[key] = value;
      if (this.#lastWasQuoted) this.#markQuoted(mapping, key);
    }
    this.#offsets.set(mapping, offsets);
    return mapping;
  }

  /** To YAML, `{ balance: 1,000.00 }` is a balance of 1 and an empty key `000.00`. Put the number back together. */
  #valueWithCommas(): YamlValue {
    let value = this.#value();
    while (typeof value === 'string') {
      const [before, key, after] = [
        this.#events[this.#next - 1],
        this.#events[this.#next],
        this.#events[this.#next + 1],
      ];
      if (!isPlain(before) || !isPlain(key) || !isPlain(after) || after.valueStart < after.valueEnd) break;
      if (!/^\d,\d$/.test(this.#text.slice(before.valueEnd - 1, key.valueStart + 1))) break;
      value += `,${getScalarValue(this.#text, key)}`;
      // The key's empty value has no position in the text, so put the key in its place for the next iteration.
      this.#events[this.#next + 1] = key;
      this.#next += 2;
    }
    return value;
  }

  #merge(mapping: YamlMapping, merged: YamlValue, offset: number): void {
    for (const source of Array.isArray(merged) ? merged : [merged]) {
      if (typeof source !== 'object' || source === null || Array.isArray(source))
        this.#fail(offset, '<< can merge only mappings');
      for (const [key, value] of Object.entries(source)) {
        if (Object.hasOwn(mapping, key)) continue;
        mapping[key] = value;
        if (this.#quoted.get(source)?.has(key)) this.#markQuoted(mapping, key);
      }
    }
  }

  /** Steps over the end of a list or mapping, if that comes next. */
  #atEnd(): boolean {
    const atEnd = this.#events[this.#next]?.type === EVENT_ID.POP;
    if (atEnd) this.#next++;
    return atEnd;
  }

  #offset(): number {
    const event = this.#events[this.#next];
    if (event?.type === EVENT_ID.ALIAS) this.#lastOffset = event.anchorStart;
    else if (event && 'start' in event) this.#lastOffset = event.start;
    else if (event && 'valueStart' in event && event.valueStart >= 0) this.#lastOffset = event.valueStart;
    return this.#lastOffset;
  }

  #fail(offset: number, reason: string): never {
    YAMLException.throwAt(this.#text, offset, reason);
  }
}

function isPlain(event: Event | undefined): event is ScalarEvent {
  return event?.type === EVENT_ID.SCALAR && event.style === SCALAR_STYLE.PLAIN;
}
