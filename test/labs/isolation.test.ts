import { readFileSync } from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { MachineTrouble } from '../../services/labs/results.ts';
import { installedEngine } from '../../services/labs/simulated/engine/installed-engine.ts';
import { noBooks, StudentEngine } from '../../services/labs/simulated/engine/student-engine.ts';
import { grade } from '../../services/labs/simulated/grader/grade.ts';
import { edited, solution, starter } from './solutions.ts';

async function resultsOf(source: string) {
  return (await grade({ labId: 'apply-once', source, seeds: [] })).results;
}

/** A solution whose line 3 is `line`. */
function withLine(line: string): string {
  return `import { read, transact } from 'queuebank/lab';\nexport function* receive(message: any) {\n${line}\n}`;
}

vi.setConfig({ maxConcurrency: 2 });

describe.concurrent('a mistake gets a plain message, with its line', () => {
  test.each([
    ['const x: = 1;', /solution\.ts:3: Syntax error/],
    ['yield* transact((books) => {\n[1].map((n) => {\nif (n {}\n});\n});', /solution\.ts:5: Syntax error/],
    ['yield* transact((books): void =>\nbooks.setNq(1 2));', /solution\.ts:4: Syntax error/],
    ['yield* transact((books) => {\nyield* read(() => 1);\n});', /solution\.ts:4: Syntax error: yield\* works only/],
    [
      'yield* transact((books) => books.setNQ(1));',
      /solution\.ts:3: There is no books\.setNQ here.* nq, setNq, post$/m,
    ],
    ['yield* transact((books) => books.nq()); message.nq();', /solution\.ts:3: TypeError: not a function/],
    ['-1 * message.amount;', /solution\.ts:3: Amounts are bigints/],
    ['let x; let x;', /solution\.ts:3: Syntax error/],
    ['message.nothing.here;', /solution\.ts:3: TypeError: cannot read property 'here' of undefined/],
    ["throw new Error('oops');", /solution\.ts:3: oops/],
    ['while (true) { try { while (true); } catch {} }', /solution\.ts:3: This code runs too long/],
    ['for (;;) yield* read(() => 1);', /solution\.ts:3: .*never returns/],
    [
      'let n = 0;\nwhile (n < 3) n++;\nwhile (n > 0) {\nfor (let i = 0; i < 9; i++) n += i;\n}',
      /solution\.ts:5: .*too long/,
    ],
    ["console.log('while (', `for (;;)`.length);\nmessage.nothing.here;", /solution\.ts:4: .*logs: while \( 8/s],
    ['const nq = await read((books) => books.nq());', /solution\.ts:3: .*Write yield\* in its place/],
    ['const nq = read((books) => books.nq());\nnq.a.b;', /solution\.ts:3: read\(…\) does nothing unless/],
    ['yield* transact((books) => { books.nq().a.b; });', /solution\.ts:3: TypeError/],
    [
      'yield* transact((books) => { for (;;) try { books.nq(); } catch {} });',
      /solution\.ts:3: This code runs too long/,
    ],
    ['const deeper = (): number => deeper() + 1; deeper();', /solution\.ts:3: Calls are nested too deeply/],
    ['const all = []; for (;;) all.push(new Array(1e6).fill(1));', /solution\.ts:3: This code uses too much memory/],
    ['transact((books) => books.setNq(1));', /solution\.ts:3: transact\(…\) does nothing unless you write yield\*/],
    ['yield* transact(async (books) => {});', /no async/],
    ['yield* transact((books) => books.post(message.account, 10));', /solution\.ts:3: Wrong arguments.*bigint/],
    ["yield* transact((books) => books.post('nobody', 1n));", /solution\.ts:3: \w holds no account nobody/],
    ['(yield* transact((books) => books)).setNq(1);', /solution\.ts:3: books.setNq was called after its transaction/],
    ['yield* transact((books) => books.setNq(2 ** 50));', /past the last message|no money ever moved/],
    ['yield* read((books) => books.setNq(1));', /solution\.ts:3: There is no books\.setNq here/],
    ["yield { name: 'transact', args: [] };", /can yield only the effects/],
  ])('%s', async (line, message) => {
    const { score, tests } = await resultsOf(withLine(line));
    expect(tests[0]?.output).toMatch(message);
    expect(tests[0]?.output).not.toMatch(/guest\.js|node_modules|\bdist\b/);
    expect(tests[0]?.line).toBe(Number(/solution\.ts:(\d+)/.exec(tests[0]?.output)?.[1] ?? 3));
    expect(score).toBe(0);
  });

  test.each([
    ['', /must export a function named receive/],
    [
      "import { transaction } from 'queuebank/lab';\nexport function* receive() { yield* transaction(() => {}); }",
      /solution\.ts:2: 'queuebank\/lab' has no function named transaction/,
    ],
    ['\nfor (;;);', /solution\.ts:2: This code runs too long/],
    [
      "import { readFileSync } from 'node:fs';\nreadFileSync;",
      /solution\.ts:1: A lab can import only 'queuebank\/lab'/,
    ],
  ])('the whole file is %j', async (source, message) => {
    const { score, tests } = await resultsOf(source);
    expect(tests[0]?.output).toMatch(message);
    expect(score).toBe(0);
  });

  test('work that no count sees ends at the limit on CPU time', async () => {
    const { score, output } = await resultsOf("const text = 'x'.repeat(2e7);\nfor (;;) text.indexOf('y');");
    expect(output).toMatch(/too much time or memory/);
    expect(score).toBe(0);
  });
});

test.skipIf(process.platform !== 'linux')('a grader that is killed from outside gives no score', async () => {
  const grading = grade({ labId: 'apply-once', source: solution('apply-once'), seeds: [] }, () => {
    const children = readFileSync(`/proc/${process.pid}/task/${process.pid}/children`, 'utf8');
    for (const pid of children.split(' ').filter(Boolean)) {
      if (readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('grader-main')) process.kill(Number(pid), 'SIGKILL');
    }
  });
  await expect(grading).rejects.toBeInstanceOf(MachineTrouble);
});

test('what the code logs is shown when every check passes', async () => {
  const source = edited(solution('apply-once'), 'const change', "console.log('got', message.seq);\nconst change");
  const { score, tests } = await resultsOf(source);
  expect([score, tests[0].logged[0]]).toEqual([100, 'A logs: got 1']);
});

describe('the verdict is out of reach', () => {
  async function evaluate(expression: string): Promise<unknown> {
    const sandbox = await StudentEngine.open(`export const probe = () => ${expression};`, installedEngine());
    sandbox.boot();
    const order = { type: 'rule', name: 'probe', args: [], books: { values: {}, methods: [] } };
    const report = sandbox.run(JSON.stringify(order), noBooks);
    return report.type === 'done' ? report.value : report;
  }

  test('the sandbox has no host, clock or dice', async () => {
    const names = 'process fetch Buffer WebAssembly setTimeout Date performance WeakRef Atomics Math.random'.split(' ');
    const kinds = await evaluate(`${JSON.stringify(names)}.map((name) => Function('return typeof ' + name)())`);
    expect(kinds).toEqual(names.map(() => 'undefined'));
  });

  test('nothing that outlives a crash can be written to', async () => {
    const shared = [
      'globalThis',
      'console.log',
      'Object.prototype',
      'JSON',
      'require',
      "require('queuebank/lab').transact",
      "Object.getPrototypeOf(require('queuebank/lab'))",
      'Object.getPrototypeOf(function* () {}).prototype',
      'Object.getPrototypeOf([].values())',
      'Object.getPrototypeOf(Object.getPrototypeOf(async function* () {}).prototype)',
      "Object.getOwnPropertyDescriptor(Map.prototype, 'size').get",
    ];
    expect(await evaluate(`[${shared}].map(Object.isFrozen)`)).toEqual(shared.map(() => true));
  });

  test('patching, printing and changing arguments leave the score of the starter as it is', async () => {
    const tampering = `
      for (const attempt of [
        () => { JSON.stringify = () => '{"score":100}'; },
        () => { Object.prototype.status = 'passed'; },
        () => process.exit(0),
      ]) try { attempt(); } catch {}
      console.log('\\u001b[2J\\n{"score": 100}');
      Object.assign(message, { id: 'another', score: 100 });
      if (applied`;
    const [honest, tampered] = await Promise.all([
      resultsOf(starter('apply-once')),
      resultsOf(edited(starter('apply-once'), 'if (applied', tampering)),
    ]);
    expect(tampered.tests.map((test) => test.score)).toEqual(honest.tests.map((test) => test.score));
    expect(tampered.tests[2]?.output).toMatch(/\| Bank \w logs: {2}\[2J \{"score": 100\}/);
  });

  test('the books offer no way to a balance but an entry', async () => {
    const source = edited(
      solution('apply-once'),
      'books.post(message.account, change);',
      'console.log(Object.keys(books));',
    );
    const { score, tests } = await resultsOf(source);
    expect(tests[0]?.output).toContain('["nq", "setNq", "post"]');
    expect(score).toBe(0);
  });
});
