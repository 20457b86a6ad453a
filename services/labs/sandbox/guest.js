// Runs inside QuickJS, beside the student's code, and turns the host's orders into calls.
// The host trusts nothing that comes from here: all it gets is text, which it checks.

/** `ask` puts one question to the open transaction. It is the only way out of the sandbox. */
globalThis.install = (ask) => {
  const maxTextLength = 20_000;
  const maxPrintedLines = 20;
  // Taken now, since the globals that a lab does not need are deleted below.
  const HiddenProxy = Proxy;

  const encode = (value) =>
    JSON.stringify(value, (_, field) => (typeof field === 'bigint' ? { $bigint: String(field) } : field));
  const decode = (text) => JSON.parse(text, (_, field) => (field?.$bigint ? BigInt(field.$bigint) : field));

  let program;
  let variableNames;
  /** Each is one run of the module: its `exported` names, its `variables`, and its suspended `handler`. */
  const instances = new Map();
  let current;
  let printed = [];
  /** Effects that were made and not yet yielded, each with an error that names its line. */
  const unyielded = new Map();
  /** What to say about the last name that this order looked for in vain. */
  let missing;

  function describe(value, seen = []) {
    if (typeof value === 'string') return JSON.stringify(value);
    if (typeof value === 'bigint') return `${value}n`;
    if (Object(value) !== value) return String(value);
    if (value === library || seen.includes(value)) return '…';
    const inner = (part) => describe(part, [...seen, value]);
    if (Array.isArray(value)) return `[${value.map(inner).join(', ')}]`;
    if (value instanceof Map || value instanceof Set) return inner([...value]);
    const fields = Object.entries(value).map(([name, field]) => `${name}: ${inner(field)}`);
    return `{${fields.join(', ')}}`;
  }

  /** The same for equal values. The engine's own JSON is several times faster than `describe`, but refuses cycles. */
  function fingerprint(values) {
    try {
      return JSON.stringify(values, (_, value) => {
        if (typeof value === 'bigint') return `${value}n`;
        if (typeof value === 'function') return { ...value };
        return value instanceof Map || value instanceof Set ? [...value] : value;
      });
    } catch {
      return describe(values);
    }
  }

  function log(...values) {
    if (printed.length === maxPrintedLines) return;
    const parts = values.map((value) => (typeof value === 'string' ? value : describe(value)));
    printed.push(parts.join(' ').slice(0, 300));
  }

  /** The engine says only "not a function" of a misspelt name. This prototype notes which name it was. */
  function notingMissing(complain) {
    const get = (target, name) => {
      // Every import looks for `__esModule`.
      if (typeof name === 'string' && !(name in target) && name !== '__esModule') missing = complain(name);
      return target[name];
    };
    return new HiddenProxy({}, { get });
  }

  function effectNamed(name) {
    return (...args) => {
      const effect = {
        name,
        args,
        *[Symbol.iterator]() {
          return yield effect;
        },
      };
      unyielded.set(effect, new Error(`${name}(…) does nothing unless you write yield* before it`));
      return effect;
    };
  }

  const effectNames = ['transact', 'read', 'reply', 'publish', 'readHead', 'send', 'probe', 'setTimer'];
  const library = Object.fromEntries(effectNames.map((name) => [name, effectNamed(name)]));
  Object.setPrototypeOf(
    library,
    notingMissing((name) => `'queuebank/lab' has no function named ${name}`),
  );

  function importModule(name) {
    if (name === 'queuebank/lab') return library;
    throw new Error(`A lab can import only 'queuebank/lab', not '${name}'`);
  }

  function withBooks({ values, methods }, work) {
    let open = true;
    const books = { ...values };
    for (const method of methods) {
      books[method] = (...args) => {
        if (!open) throw new Error(`books.${method} was called after its transaction had ended`);
        const { value, mistake } = decode(ask(encode({ method, args }).slice(0, maxTextLength)));
        if (mistake) throw new Error(mistake);
        return value;
      };
    }
    const complain = (name) => `There is no books.${name} here. These books offer ${Object.keys(books).join(', ')}`;
    const result = work(Object.freeze(Object.setPrototypeOf(books, notingMissing(complain))));
    open = false;
    if (result?.then || result?.next) {
      throw new Error('A function that is given the books must be a plain one: no async, and no function*');
    }
    missing = undefined;
    return result;
  }

  function exportedFunction(name) {
    if (typeof current.exported[name] !== 'function') throw new Error(`The file must export a function named ${name}`);
    return current.exported[name];
  }

  function advance(value) {
    const { done, value: effect } = current.handler.next(value);
    const known = unyielded.get(effect);
    unyielded.delete(effect);
    for (const forgotten of unyielded.values()) throw forgotten;
    if (done && !known) return { type: 'done' };
    if (done) throw known;
    if (!known)
      throw new Error("A handler can yield only the effects of 'queuebank/lab'. To call a helper, use yield*");
    current.waiting = { decide: effect.args[0] };
    return { type: 'effect', name: effect.name, args: effect.args, stack: known.stack };
  }

  const orders = {
    boot({ identifiers }) {
      current.exported = {};
      const evaluate = program(importModule, current.exported);
      // The module's variables are those of its words that name something in its outermost scope.
      variableNames ??= identifiers.filter((name) => {
        try {
          evaluate(`(${name})`);
          return !(name in globalThis);
        } catch {
          return false;
        }
      });
      current.variables = evaluate(`() => [${variableNames}]`);
      return { type: 'done' };
    },
    start({ name, args }) {
      const handler = exportedFunction(name)(...args);
      current.handler = handler;
      if (handler?.[Symbol.toStringTag] !== 'Generator') throw new Error(`${name} must be a function*, and not async`);
      return advance();
    },
    decide({ books }) {
      const { waiting } = current;
      if (typeof waiting.decide !== 'function') throw new Error('transact and read take a function: (books) => { … }');
      waiting.result = withBooks(books, waiting.decide);
      return { type: 'done' };
    },
    resume: ({ value }) => advance(current.waiting.result === undefined ? value : current.waiting.result),
    rule: ({ name, args, books }) => ({
      type: 'done',
      value: withBooks(books, (opened) => exportedFunction(name)(opened, ...args)),
    }),
  };

  function step(instance, text, repeating) {
    const order = decode(text);
    if (order.type === 'boot') instances.set(instance, {});
    current = instances.get(instance);
    printed = [];
    missing = undefined;
    if (order.type === 'boot' || order.type === 'start') unyielded.clear();
    try {
      const outcome = orders[order.type](order);
      if (repeating) return '';
      return encode({ ...outcome, printed, variables: fingerprint(current.variables()) });
    } catch (error) {
      const message = error instanceof Error ? error.message : `threw ${describe(error)}`;
      const [name, stack] = error instanceof Error ? [error.name, error.stack] : ['Error', ''];
      const misspelt = missing && /not a function|of undefined/.test(message);
      const problem = misspelt ? { name: 'Error', message: missing } : { name, message };
      return encode({ type: 'error', ...problem, stack, printed, variables: '' });
    }
  }

  // A crash is a new run of the module. So nothing outside the module may be able to remember anything,
  // and nothing may tell the time or roll dice.
  const kept = `globalThis undefined NaN Infinity eval isFinite isNaN parseFloat parseInt Object Function Array String
    Number Boolean BigInt Symbol Map Set WeakMap WeakSet Iterator JSON Math RegExp Reflect Promise Error RangeError
    ReferenceError SyntaxError TypeError InternalError AggregateError EvalError URIError SuppressedError`.split(/\s+/);
  for (const name of Object.getOwnPropertyNames(globalThis)) if (!kept.includes(name)) delete globalThis[name];
  delete Math.random;
  delete Error.prepareStackTrace;
  delete Error.stackTraceLimit;
  globalThis.console = { log, info: log, warn: log, error: log, debug: log };

  const reachedOnlyBySyntax = [
    function* () {},
    async () => {},
    async function* () {},
    [].values(),
    new Map().values(),
    new Set().values(),
    ''[Symbol.iterator](),
    ''.matchAll(/./g),
    [].values().map(String),
    Iterator.from({ next() {} }),
    Iterator.concat?.(),
  ];
  const frozen = new Set([globalThis, library, importModule, ...reachedOnlyBySyntax]);
  for (const object of frozen) {
    if (Object(object) !== object) continue;
    Object.freeze(object);
    frozen.add(Object.getPrototypeOf(object));
    for (const key of Reflect.ownKeys(object)) {
      const { value, get, set } = Object.getOwnPropertyDescriptor(object, key);
      frozen.add(value).add(get).add(set);
    }
  }

  return (compiled) => {
    program = compiled;
    return step;
  };
};
