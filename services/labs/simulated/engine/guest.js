// Runs inside QuickJS, beside the student's code, and turns the host's orders into calls.
// The host trusts nothing that comes from here: all it gets is text, which it checks.

/** `ask` puts one question to the open transaction. It is the only way out of the sandbox. */
globalThis.install = (ask) => {
  const maxTextLength = 20_000;
  const maxPrintedLines = 20;

  const encode = (value) =>
    JSON.stringify(value, (_, field) => (typeof field === 'bigint' ? { $bigint: String(field) } : field));
  const decode = (text) => JSON.parse(text, (_, field) => (field?.$bigint ? BigInt(field.$bigint) : field));

  let program;
  /** Each is one run of the module: its `exported` names, and the `call` of a handler that is under way. */
  const instances = new Map();
  let current;
  let printed = [];
  /** The `name` and `args` of each effect, and a `reminder`: an error that names the line where it was made. */
  const effects = new WeakMap();
  /** What to say about the last name that this order looked for in vain. */
  let missing;
  /** The errors that say that the books were called wrongly. */
  const mistakes = new WeakSet();
  /** An error made at the last call that wrote to the books, for its line. */
  let lastWrite;
  /** By the line of each loop that this order has entered, the count of all rounds at its latest. */
  const loops = new Map();
  let rounds = 0;

  function noteRound(line) {
    loops.set(line, ++rounds);
    return true;
  }

  function describe(value, seen = []) {
    if (typeof value === 'string') return JSON.stringify(value);
    if (typeof value === 'bigint') return `${value}n`;
    if (Object(value) !== value) return String(value);
    if (value === library || seen.includes(value)) return '…';
    const inner = (part) => describe(part, [...seen, value]);
    if (value instanceof Error) return `${value.name}: ${value.message}`;
    if (Array.isArray(value)) return `[${value.map(inner).join(', ')}]`;
    if (value instanceof Map || value instanceof Set) return inner([...value]);
    const fields = Object.entries(value).map(([name, field]) => `${name}: ${inner(field)}`);
    return `{${fields.join(', ')}}`;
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
    return new Proxy({}, { get });
  }

  function effectNamed(name) {
    return (...args) => {
      const effect = (function* () {
        return yield effect;
      })();
      const reminder = new Error(`${name}(…) does nothing unless you write yield* before it`);
      effects.set(effect, { name, args, reminder });
      current.call?.unyielded.add(effect);
      return effect;
    };
  }

  const isGenerator = (value) => value?.[Symbol.toStringTag] === 'Generator';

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

  function mistaken(message) {
    const error = new Error(message);
    mistakes.add(error);
    return error;
  }

  /** To throw is a fair way to roll back. But an error that the engine threw, such as for a misspelt name, is a bug. */
  function isDeliberate(error) {
    if (!(error instanceof Error)) return true;
    const isEngines = /^(Type|Reference|Range|Syntax|Internal)Error$/.test(error.name);
    return !mistakes.has(error) && (!isEngines || String(program).includes(`${error.name}(`));
  }

  function withBooks({ values, methods }, work) {
    let open = true;
    const books = { ...values };
    for (const method of methods) {
      books[method] = (...args) => {
        if (!open) throw mistaken(`books.${method} was called after its transaction had ended`);
        const { value, mistake } = decode(ask(encode({ method, args }).slice(0, maxTextLength)));
        if (mistake) throw mistaken(mistake);
        if (/^(post|enqueue|set)/.test(method)) lastWrite = new Error();
        return value;
      };
    }
    const complain = (name) => `There is no books.${name} here. These books offer ${Object.keys(books).join(', ')}`;
    let result;
    try {
      result = work(Object.freeze(Object.setPrototypeOf(books, notingMissing(complain))));
    } finally {
      open = false;
    }
    if (result instanceof Promise || isGenerator(result)) {
      throw mistaken('A function that is given the books must be a plain one: no async, and no function*');
    }
    missing = undefined;
    return result;
  }

  function exportedFunction(name) {
    if (typeof current.exported[name] !== 'function') throw new Error(`The file must export a function named ${name}`);
    // This stands in for a stack where there is none, as when a function does nothing.
    current.declaration = `solution.ts:${current.exported[name].lineNumber}`;
    return current.exported[name];
  }

  /** Reports where the handler has got to. */
  function reached({ done, value: effect }) {
    const { call } = current;
    if (done) {
      if (forgottenEffect()) throw forgottenEffect();
      return { type: 'done', stack: current.declaration };
    }
    if (!effects.has(effect)) {
      throw new Error("A handler can yield only the effects of 'queuebank/lab'. To call a helper, use yield*");
    }
    const { name, args, reminder } = effects.get(effect);
    call.unyielded.delete(effect);
    call.decide = args[0];
    call.isTransaction = name === 'transact';
    call.decision = undefined;
    const { message, stack } = forgottenEffect() ?? {};
    return { type: 'effect', name, args, stack: reminder.stack, forgotten: message && { message, stack } };
  }

  /** If a handler fails after it has left out a `yield*`, that is the likely cause. */
  function forgottenEffect() {
    const [effect] = current.call?.unyielded ?? [];
    return effects.get(effect)?.reminder;
  }

  const orders = {
    boot() {
      current.exported = {};
      program(importModule, current.exported, noteRound);
      return { type: 'done' };
    },
    start({ name, args }) {
      current.call = { unyielded: new Set() };
      const handler = exportedFunction(name)(...args);
      if (!isGenerator(handler))
        throw new Error(
          `${name} must be declared with function*, and without async. Write yield* where you would write await`,
        );
      current.call.handler = handler;
      return reached(handler.next());
    },
    decide({ books }) {
      const { call } = current;
      if (typeof call.decide !== 'function') throw new Error('transact and read take a function: (books) => { … }');
      try {
        call.decision = { result: withBooks(books, call.decide) };
        return { type: 'done' };
      } catch (error) {
        call.decision = { error, missing };
        if (!call.isTransaction || !isDeliberate(error)) return { type: 'aborted' };
        call.rollback = { error };
        return { type: 'aborted', thrown: describe(error) };
      }
    },
    resume({ value }) {
      const { handler, decision = { result: value } } = current.call;
      missing = decision.missing;
      return reached('error' in decision ? handler.throw(decision.error) : handler.next(decision.result));
    },
    fail() {
      current.call.metFailure = true;
      return reached(current.call.handler.throw(new Error('The database failed. A transaction may have committed')));
    },
    rule({ name, args, books }) {
      lastWrite = undefined;
      const value = withBooks(books, (opened) => exportedFunction(name)(opened, ...args));
      return { type: 'done', value, stack: lastWrite?.stack ?? current.declaration };
    },
  };

  function step(instance, text, repeating) {
    // After an order that ran too long, the host asks for the outermost loop that was still going round.
    if (text === 'loop') return String([...loops].find(([, latest]) => latest > rounds / 2)?.[0] ?? '');
    loops.clear();
    rounds = 0;
    const order = decode(text);
    if (order.type === 'boot') instances.set(instance, {});
    current = instances.get(instance);
    printed = [];
    missing = undefined;
    try {
      const outcome = orders[order.type](order);
      return repeating ? '' : encode({ ...outcome, printed });
    } catch (thrown) {
      // To throw is a fair answer to a failure of the database, and a rollback need not be caught.
      const { metFailure, rollback } = current.call ?? {};
      const error = forgottenEffect() ?? thrown;
      if (metFailure || (rollback && rollback.error === error)) return encode({ type: 'aborted', printed });
      const message = error instanceof Error ? error.message : `threw ${describe(error)}`;
      const [name, stack] = error instanceof Error ? [error.name, error.stack] : ['Error', ''];
      const misspelt = missing && /not a function|of undefined/.test(message);
      const problem = misspelt ? { name: 'Error', message: missing } : { name, message };
      return encode({ type: 'error', ...problem, stack: `${stack}\n${current.declaration}`, printed });
    }
  }

  // A crash is simulated by running the module again. So the module must not be able to store anything in a global, and
  // it gets no clock and no random numbers.
  const kept = `globalThis undefined NaN Infinity eval isFinite isNaN parseFloat parseInt Object Function Array String
    Number Boolean BigInt Symbol Map Set WeakMap WeakSet Iterator JSON Math RegExp Reflect Proxy Promise Error RangeError
    ReferenceError SyntaxError TypeError InternalError AggregateError EvalError URIError SuppressedError encodeURI
    decodeURI encodeURIComponent decodeURIComponent ArrayBuffer DataView Int8Array Uint8Array Uint8ClampedArray Int16Array
    Uint16Array Int32Array Uint32Array BigInt64Array BigUint64Array Float32Array Float64Array`.split(/\s+/);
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
  const frozen = new Set([globalThis, library, importModule, noteRound, ...reachedOnlyBySyntax]);

  // A frozen prototype would forbid `this.name = …` in an Error, and `cache['toString'] = …` in any object.
  // With a setter in its place, such an assignment makes an own property, as it does where nothing is frozen.
  const errorClasses = kept.filter((name) => name.endsWith('Error')).flatMap((name) => globalThis[name] ?? []);
  for (const { prototype } of [Object, Function, ...errorClasses]) {
    for (const [key, { value, writable }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
      if (!writable) continue;
      frozen.add(value);
      Object.defineProperty(prototype, key, {
        get: () => value,
        set(own) {
          Object.defineProperty(this, key, { value: own, writable: true, enumerable: true, configurable: true });
        },
      });
    }
  }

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
