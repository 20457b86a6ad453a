import { readFileSync } from 'node:fs';
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
  type QuickJSSyncVariant,
} from 'quickjs-emscripten-core';
import { labFile, solutionFile } from '../lab-files.ts';
import { labLimits } from '../lab-limits.ts';
import { type Ask, decode, encode, type Question, questionSchema, type Report, reportSchema } from './orders.ts';
import { endless, inPlainWords } from './plain-words.ts';
import { lineIn, StudentError } from './student-error.ts';
import { transpile } from './transpile.ts';

// Node has it, but only the browser's types declare it.
declare const WebAssembly: { Memory: new (pages: { initial: number; maximum: number }) => object };

const wasmPageBytes = 64 * 1024;
const wasmStartBytes = 16 * 1024 * 1024;

/**
 * The student's module, in a JavaScript engine of its own that is compiled to WebAssembly. That engine has
 * no files, processes, network or clock, and its memory is one buffer of a fixed greatest size.
 */
export class Sandbox {
  readonly #context: QuickJSContext;
  readonly #step: QuickJSHandle;
  readonly #bootOrder: string;
  #instance: QuickJSHandle;
  #ask: Ask = noBooks;
  #repeatedAnswer: (() => string) | undefined;
  #questions = 0;
  #ticks = 0;
  #ticksLeft: number;
  /** Set once the engine cannot be relied on again. */
  #ruin: Report | undefined;

  /**
   * For `grading`, the work of all orders together is bounded, and reports describe the module's variables.
   * Throws a `StudentError` if the file does not parse.
   */
  static async open(source: string, use: 'grading' | 'live'): Promise<Sandbox> {
    const code = transpile(source);
    const variant = (await import('@jitl/quickjs-ng-wasmfile-release-sync')).default as unknown as QuickJSSyncVariant;
    const wasmMemory = new WebAssembly.Memory({
      initial: wasmStartBytes / wasmPageBytes,
      maximum: labLimits.memoryBytes / wasmPageBytes,
    });
    const engine = await newQuickJSWASMModuleFromVariant(newVariant(variant, { wasmMemory }));
    return new Sandbox(engine.newContext(), code, use === 'grading');
  }

  private constructor(context: QuickJSContext, code: string, grading: boolean) {
    this.#context = context;
    this.#instance = context.newString('');
    this.#ticksLeft = grading ? labLimits.ticksPerGrading : Number.POSITIVE_INFINITY;
    const identifiers = grading ? [...new Set(code.match(/[\p{L}_$][\p{L}\d_$]*/gu))] : [];
    this.#bootOrder = encode({ type: 'boot', identifiers });
    context.runtime.setMaxStackSize(labLimits.stackBytes);
    context.runtime.setInterruptHandler(() => ++this.#ticks > labLimits.ticksPerOrder || --this.#ticksLeft < 0);

    const ask = context.newFunction('ask', (text) => context.newString(this.#answer(context.getString(text))));
    const guest = readFileSync(labFile('sandbox/guest.js'), 'utf8');
    const install = context.evalCode(guest, 'guest.js', { type: 'global', strict: true }).unwrap();
    const load = context.callFunction(install, context.undefined, ask).unwrap();

    const wrapped = `(require, exports) => {${code}\n;return ($code) => eval($code);}`;
    const compiled = context.evalCode(wrapped, solutionFile, { type: 'global', strict: true });
    if (compiled.error) {
      const { message, stack } = context.dump(compiled.error);
      throw new StudentError(`Syntax error: ${inPlainWords(message) ?? message}`, lineIn(String(stack)));
    }
    this.#step = context.callFunction(load, context.undefined, compiled.value).unwrap();
  }

  /** Sends later orders to another instance of the module, which must be booted first. */
  use(instance: string): void {
    this.#instance.dispose();
    this.#instance = this.#context.newString(instance);
  }

  /** Runs the module afresh, as a restart does. Throws a `StudentError` if its top level fails. */
  boot(): Report {
    const report = this.run(this.#bootOrder, noBooks);
    if (report.type === 'error') throw new StudentError(problemIn(report), lineIn(report.stack));
    return report;
  }

  run(order: string, ask: Ask): Report {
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

  /** Carries out an order again, with the answers that it had before. Nobody needs its report. */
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
    this.repeat(this.#bootOrder, []);
  }

  #call(order: string, repeating: QuickJSHandle): ReturnType<QuickJSContext['callFunction']> {
    const context = this.#context;
    return context
      .newString(order)
      .consume((text) => context.callFunction(this.#step, context.null, this.#instance, text, repeating));
  }

  #exchange(order: string): Report {
    const context = this.#context;
    const result = this.#call(order, context.false);
    if (result.error) return result.error.consume((error) => this.#uncaught(error));
    const text = result.value.consume((value) => context.getString(value));
    if (text.length > labLimits.reportLength) return failure("The module's variables or a result are too large.", '');
    return reportSchema.parse(decode(text));
  }

  /** Only reaching a limit gets past the guest's own `catch`. */
  #uncaught(error: QuickJSHandle): Report {
    if (this.#ticks <= labLimits.ticksPerOrder && this.#ticksLeft >= 0) return failure('out of memory', '');
    const stack = this.#context.getProp(error, 'stack').consume((text) => this.#context.getString(text));
    return failure(this.#ticksLeft < 0 ? 'This code does too much work in all to be graded.' : endless, stack);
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

const unreadable = 'This code threw or returned something that cannot be read.';

function failure(message: string, stack: string): Report {
  return { type: 'error', name: 'Error', message, stack, printed: [], variables: '' };
}

export function noBooks({ method }: Question): string {
  return encode({ mistake: `books.${method} was called outside a transaction` });
}

export function problemIn({ name, message }: Extract<Report, { type: 'error' }>): string {
  return name === 'Error' ? message : `${name}: ${message}`;
}
