type Mutable<Row> = { -readonly [Field in keyof Row]: Row[Field] };

/** The rows of one table that a transaction loaded, and which of them it has changed. */
export class WorkingSet<Row> {
  readonly #noun: string;
  readonly #current = new Map<string, Row>();
  readonly #changed = new Map<string, Mutable<Row>>();

  constructor(noun: string, loaded: readonly Row[], keyOf: (row: Row) => string) {
    this.#noun = noun;
    for (const row of loaded) this.#current.set(keyOf(row), row);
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
    return this.#changed.get(key) ?? this.put(key, this.get(key));
  }

  put(key: string, row: Row): Mutable<Row> {
    const copy = { ...row };
    this.#current.set(key, copy);
    this.#changed.set(key, copy);
    return copy;
  }

  all(): Row[] {
    return [...this.#current.values()];
  }

  changed(): Row[] {
    return [...this.#changed.values()];
  }
}
