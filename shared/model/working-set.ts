type Mutable<Row> = { -readonly [Field in keyof Row]: Row[Field] };

/** The rows of one table that a transaction loaded, and which of them it has changed. */
export class WorkingSet<Row> {
  readonly #noun: string;
  readonly #loaded: readonly Row[];
  readonly #keyOf: (row: Row) => string;
  // Most transactions leave most tables alone, so neither map is made before it is needed.
  #byKey: Map<string, Row> | undefined;
  #changed: Map<string, Mutable<Row>> | undefined;

  constructor(noun: string, loaded: readonly Row[], keyOf: (row: Row) => string) {
    this.#noun = noun;
    this.#loaded = loaded;
    this.#keyOf = keyOf;
  }

  get #current(): Map<string, Row> {
    if (!this.#byKey) {
      this.#byKey = new Map();
      for (const row of this.#loaded) this.#byKey.set(this.#keyOf(row), row);
    }
    return this.#byKey;
  }

  find(key: string): Row | undefined {
    return this.#current.get(key);
  }

  get(key: string): Row {
    const row = this.#current.get(key);
    if (row === undefined) throw new Error(`${this.#noun} ${key} is not at this node, or was not loaded`);
    return row;
  }

  /** A copy that may be changed in place. The loaded row stays as it is: the store may share it. */
  edit(key: string): Mutable<Row> {
    return this.#changed?.get(key) ?? this.put(key, this.get(key));
  }

  put(key: string, row: Row): Mutable<Row> {
    const copy = { ...row };
    this.#current.set(key, copy);
    this.#changed ??= new Map();
    this.#changed.set(key, copy);
    return copy;
  }

  all(): Row[] {
    return [...this.#current.values()];
  }

  changed(): Row[] {
    return this.#changed ? [...this.#changed.values()] : [];
  }
}
