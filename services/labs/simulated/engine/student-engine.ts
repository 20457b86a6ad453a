import {
  type CustomizeVariantOptions,
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
  type QuickJSSyncVariant,
} from 'quickjs-emscripten-core';
import { transform } from 'sucrase';
import { labLimits } from '../../lab-limits.ts';
import { solutionFile } from '../../labs.ts';
import { type Ask, decode, encode, type GuestReport, type Question, questionSchema, reportSchema } from './orders.ts';
import { endless, inPlainWords, lineIn, StudentError, syntaxError } from './student-error.ts';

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
    throw syntaxError(source, message.replace(/ \(\d+:\d+\)$/, ''), loc?.line);
  }
}

const commentOrText = /\/\/.*|\/\*[\s\S]*?\*\/|'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|`(?:\\.|[^`\\])*`/;
const upToCondition = /(?<![.\w$])(while\s*\(|for\s*\((?:[^;(){}'"`]|\([^();]*\))*;)(\s*;)?/;
const loopHeads = new RegExp(`${commentOrText.source}|${upToCondition.source}`, 'g');

/** Makes each `while` and `for (;;)` report its rounds, because the engine cannot tell in which loop it was stopped. */
function withLoopsNoted(code: string): string {
  return code.replace(loopHeads, (text, head: string | undefined, noCondition: string | undefined, at: number) =>
    head ? `${head}$loop(${code.slice(0, at).split('\n').length})${noCondition ?? ','}` : text,
  );
}

// Node has it, but only the browser's types declare it.
declare const WebAssembly: {
  Memory: new (pages: { initial: number; maximum: number }) => CustomizeVariantOptions['wasmMemory'];
};

/** What a sandbox is made of. Node reads both from files, and a browser fetches them. */
export interface JavaScriptEngine {
  /** The default export of `@jitl/quickjs-ng-wasmfile-release-sync`. */
  readonly variant: QuickJSSyncVariant;
  /** The text of `guest.js`. */
  readonly guest: string;
}

const bootOrder = encode({ type: 'boot' });
const wasmPageBytes = 64 * 1024;
const wasmStartBytes = 16 * 1024 * 1024;

/**
 * The student's module, in a JavaScript engine of its own that is compiled to WebAssembly. That engine has
 * no files, processes, network or clock, and its memory is one buffer of a fixed greatest size.
 */
export class StudentEngine {
  readonly #context: QuickJSContext;
  readonly #step: QuickJSHandle;
  readonly #onOrder: () => void;
  #instance: QuickJSHandle;
  #ask: Ask = noBooks;
  #repeatedAnswer: (() => string) | undefined;
  #questions = 0;
  #ticks = 0;
  #ticksLeft = Number.POSITIVE_INFINITY;
  /** Set after a failure that may have damaged the engine. Every later call then gives this report. */
  #ruin: GuestReport | undefined;

  /** `onOrder` is called before and after each piece of work on the file. Throws a `StudentError` if it does not parse. */
  static async open(
    source: string,
    { variant, guest }: JavaScriptEngine,
    onOrder = (): void => {},
  ): Promise<StudentEngine> {
    const code = between(onOrder, () => transpile(source));
    const wasmMemory = new WebAssembly.Memory({
      initial: wasmStartBytes / wasmPageBytes,
      maximum: labLimits.memoryBytes / wasmPageBytes,
    });
    const quickJs = await newQuickJSWASMModuleFromVariant(newVariant(variant, { wasmMemory }));
    return new StudentEngine(quickJs.newContext(), guest, code, onOrder);
  }

  private constructor(context: QuickJSContext, guest: string, code: string, onOrder: () => void) {
    this.#onOrder = onOrder;
    this.#context = context;
    this.#instance = context.newNumber(0);
    context.runtime.setMaxStackSize(labLimits.stackBytes);
    context.runtime.setInterruptHandler(() => ++this.#ticks > labLimits.ticksPerOrder || --this.#ticksLeft < 0);

    const ask = context.newFunction('ask', (text) => context.newString(this.#answer(context.getString(text))));
    const install = context.evalCode(guest, 'guest.js', { type: 'global', strict: true }).unwrap();
    const load = context.callFunction(install, context.undefined, ask).unwrap();

    const wrapped = `(require, exports, $loop) => {${withLoopsNoted(code)}\n}`;
    const compiled = context.evalCode(wrapped, solutionFile, { type: 'global', strict: true });
    if (compiled.error) {
      const { message, stack } = context.dump(compiled.error);
      throw syntaxError(code, message, lineIn(String(stack)));
    }
    this.#step = context.callFunction(load, context.undefined, compiled.value).unwrap();
  }

  /** Bounds the work of all later orders together. */
  allow(ticks: number): void {
    this.#ticksLeft = ticks;
  }

  /** Sends later orders to another instance of the module, which must be booted first. */
  use(instance: number): void {
    this.#instance.dispose();
    this.#instance = this.#context.newNumber(instance);
  }

  /** Runs the module afresh, as a restart does. Throws a `StudentError` if its top level fails. */
  boot(): GuestReport {
    const report = this.run(bootOrder, noBooks);
    if (report.type === 'error') throw new StudentError(problemIn(report), lineIn(report.stack));
    return report;
  }

  run(order: string, ask: Ask): GuestReport {
    if (this.#ruin) return this.#ruin;
    this.#ask = ask;
    this.#questions = 0;
    this.#ticks = 0;
    try {
      const report = this.#exchange(order);
      if (report.type !== 'error') return report;
      const plain = inPlainWords(report.message);
      return plain ? { ...report, name: 'Error', message: plain } : report;
    } catch (error) {
      // The host's own stack ran out inside the engine, or what came back was no report.
      this.#ruin = failure(error instanceof RangeError ? 'Calls or data are nested too deeply.' : unreadable, '');
      return this.#ruin;
    }
  }

  /** Runs a turn again with the database answers that it had before, only to bring the module into the same state. */
  repeat(order: string, answers: readonly string[]): void {
    if (this.#ruin) return;
    let asked = 0;
    this.#repeatedAnswer = () => answers[asked++] ?? '{}';
    this.#ticks = 0;
    this.#call(order, this.#context.true).dispose();
    this.#repeatedAnswer = undefined;
  }

  /** Runs the module afresh, as `boot` has done before. */
  reboot(): void {
    this.repeat(bootOrder, []);
  }

  #call(order: string, repeating: QuickJSHandle): ReturnType<QuickJSContext['callFunction']> {
    const context = this.#context;
    return between(this.#onOrder, () =>
      context
        .newString(order)
        .consume((text) => context.callFunction(this.#step, context.null, this.#instance, text, repeating)),
    );
  }

  #exchange(order: string): GuestReport {
    const context = this.#context;
    const result = this.#call(order, context.false);
    if (result.error) return result.error.consume((error) => this.#uncaught(error));
    const text = result.value.consume((value) => context.getString(value));
    if (text.length > labLimits.reportLength) return failure('A result or an argument is too large.', '');
    return reportSchema.parse(decode(text));
  }

  /** Only reaching a limit gets past the guest's own `catch`. */
  #uncaught(error: QuickJSHandle): GuestReport {
    if (this.#ticks <= labLimits.ticksPerOrder && this.#ticksLeft >= 0) return failure('out of memory', '');
    const stack = this.#context.getProp(error, 'stack').consume((text) => this.#context.getString(text));
    if (this.#ticksLeft < 0) return failure('This code does too much work in all to be graded.', stack);
    this.#ticks = 0;
    const loop = this.#call('loop', this.#context.false)
      .unwrap()
      .consume((line) => this.#context.getString(line));
    return failure(endless, `${solutionFile}:${loop}\n${stack}`);
  }

  #answer(text: string): string {
    if (this.#repeatedAnswer) return this.#repeatedAnswer();
    if (++this.#questions > labLimits.questionsPerOrder) {
      // Past this, even a loop that catches the mistake ends at the engine's next tick.
      this.#ticks = labLimits.ticksPerOrder;
      return encode({ mistake: 'This transaction calls the books too often. Is it an endless loop?' });
    }
    return this.#ask(questionSchema.parse(decode(text)));
  }
}

function between<Result>(mark: () => void, work: () => Result): Result {
  mark();
  try {
    return work();
  } finally {
    mark();
  }
}

const unreadable = 'This code threw or returned something that cannot be read.';

function failure(message: string, stack: string): GuestReport {
  return { type: 'error', name: 'Error', message, stack, printed: [] };
}

export function noBooks({ method }: Question): string {
  return encode({ mistake: `books.${method} was called outside a transaction` });
}

export function problemIn({ name, message }: Extract<GuestReport, { type: 'error' }>): string {
  return name === 'Error' ? message : `${name}: ${message}`;
}
