type Mutable<Row> = { -readonly [Field in keyof Row]: Row[Field] };

interface Slot<Row> {
  row: Row;
  /** True once `row` has been replaced by this transaction's own copy, which must be saved. */
  changed: boolean;
}

/** The rows of one table that a transaction loaded, and which of them it has changed. */
export class WorkingSet<Row> {
  readonly #noun: string;
  readonly #loaded: readonly Row[];
  readonly #keyOf: (row: Row) => string;
  readonly #changed: Slot<Row>[] = [];
  // The index is built on first use, because most transactions never look at most tables.
  #byKey: Map<string, Slot<Row>> | undefined;

  constructor(noun: string, loaded: readonly Row[], keyOf: (row: Row) => string) {
    this.#noun = noun;
    this.#loaded = loaded;
    this.#keyOf = keyOf;
  }

  get #slots(): Map<string, Slot<Row>> {
    if (!this.#byKey) {
      this.#byKey = new Map();
      for (const row of this.#loaded) this.#byKey.set(this.#keyOf(row), { row, changed: false });
    }
    return this.#byKey;
  }

  find(key: string): Row | undefined {
    return this.#slots.get(key)?.row;
  }

  get(key: string): Row {
    return this.#slotOf(key).row;
  }

  /** Returns a copy of the row that may be changed in place. The loaded row is left alone: the store may share it. */
  edit(key: string): Mutable<Row> {
    const slot = this.#slotOf(key);
    return slot.changed ? slot.row : this.#fill(slot, slot.row);
  }

  put(key: string, row: Row): Mutable<Row> {
    if (!this.#slots.has(key)) this.#slots.set(key, { row, changed: false });
    return this.#fill(this.#slotOf(key), row);
  }

  all(): Row[] {
    return [...this.#slots.values()].map(({ row }) => row);
  }

  changed(): Row[] {
    return this.#changed.map(({ row }) => row);
  }

  #slotOf(key: string): Slot<Row> {
    const slot = this.#slots.get(key);
    if (!slot) throw new Error(`${this.#noun} ${key} is not at this node, or was not loaded`);
    return slot;
  }

  #fill(slot: Slot<Row>, row: Row): Mutable<Row> {
    if (!slot.changed) this.#changed.push(slot);
    slot.changed = true;
    slot.row = { ...row };
    return slot.row;
  }
}
