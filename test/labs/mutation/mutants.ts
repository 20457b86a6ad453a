import { parseAst } from 'vite';
import { labs } from '../../../services/labs/labs.ts';
import { transpile } from '../../../services/labs/simulated/engine/student-engine.ts';
import { solution } from '../solutions.ts';

// Changes right solutions mechanically, one place at a time.

const otherOperators = {
  '<': ['<=', '>', '!=='],
  '<=': ['<', '>=', '==='],
  '>': ['>=', '<', '!=='],
  '>=': ['>', '<=', '==='],
  '===': ['!==', '<=', '>='],
  '!==': ['===', '<', '>'],
  '+': ['-'],
  '-': ['+'],
  '*': ['+'],
  '&&': ['||'],
  '||': ['&&'],
};

/** Names and texts that a student could mix up. */
const families = [
  'from to',
  'payerBank payeeBank',
  'requested confirmed',
  'sent confirmed',
  'min max',
  'closed overdraft',
  'amount balance',
  'paidOffline offlineLimit',
  'penalty amount',
  'account incomeAccount',
  'transact read',
  'debit credit',
  'accepted replayed key-reused',
  'confirmed refused',
  'release credit',
  'bounced refund',
  'dispense decline',
  'dispensed declined',
  'normal partition',
  'withdrawal penalty',
].map((family) => family.split(' '));

function relativesOf(word) {
  return families
    .filter((family) => family.includes(word))
    .flatMap((family) => family.filter((other) => other !== word));
}

function* nodesOf(node, parent?) {
  if (/^(Import|TS(Type|Interface))/.test(node.type)) return;
  yield [node, parent];
  for (const [key, field] of Object.entries(node)) {
    // What is declared keeps its name, and so does the key of a property that is written out.
    if (key === 'params' || key === 'id' || key === 'key') continue;
    for (const child of [field].flat()) if (child?.type) yield* nodesOf(child, node);
  }
}

/** Each edit replaces the text of a node, or of a run of nodes. */
function* editsOf(source: string) {
  const text = ({ start, end }) => source.slice(start, end);
  const edit = ({ start, end }, after: string, name = `${text({ start, end })} => ${after}`) => ({
    start,
    end,
    after,
    name,
  });
  for (const [node, parent] of nodesOf(parseAst(source, { lang: 'ts', preserveParens: true }))) {
    const { type, operator, left, right, value } = node;
    if (type === 'BinaryExpression' || type === 'LogicalExpression') {
      for (const other of otherOperators[operator] ?? []) yield edit(node, `${text(left)} ${other} ${text(right)}`);
      if (/^(&&|\|\||\?\?|\+|-)$/.test(operator)) for (const side of [left, right]) yield edit(node, text(side));
    } else if (type === 'UnaryExpression') {
      yield edit(node, `(${text(node.argument)})`);
    } else if (type === 'IfStatement' || type === 'ConditionalExpression') {
      for (const fixed of ['true', 'false']) yield edit(node.test, fixed);
    } else if (type === 'Literal' && typeof value === 'string') {
      for (const other of relativesOf(value)) yield edit(node, `'${other}'`);
    } else if (type === 'Literal' && typeof value === 'boolean') {
      yield edit(node, String(!value));
    } else if (type === 'Literal' && value !== null) {
      const suffix = typeof value === 'bigint' ? 'n' : '';
      for (const other of new Set([Number(value) + 1, Number(value) - 1, Number(value) * 100])) {
        if (other !== Number(value)) yield edit(node, `(${other}${suffix})`);
      }
    } else if (type === 'Identifier') {
      // A name that the file does not have would only be an error.
      const isInReach = (name) => parent.property === node || new RegExp(`(?<![.'])\\b${name}\\b`).test(source);
      for (const other of relativesOf(node.name).filter(isInReach))
        yield edit(node, parent.shorthand ? `${node.name}: ${other}` : other);
    } else if (type === 'BlockStatement') {
      const isTransaction =
        parent.type === 'ArrowFunctionExpression' && /transact\($/.test(source.slice(0, parent.start));
      for (const [at, statement] of node.body.entries()) {
        const brief = text(statement).replace(/\s+/g, ' ').slice(0, 40);
        if (statement.type !== 'VariableDeclaration') yield edit(statement, '', `drop ${brief}`);
        const next = node.body[at + 1];
        if (!next) continue;
        const both = { start: statement.start, end: next.end };
        yield edit(both, `${text(next)}\n${text(statement)}`, `move down ${brief}`);
        const split = `${text(statement)} });\nyield* require('queuebank/lab').transact((books) => {`;
        if (isTransaction) yield edit(statement, split, `commit after ${brief}`);
      }
    }
    // A look at the books, taken before the lock.
    const lock = source.lastIndexOf('\n', source.lastIndexOf('transact(', node.start));
    if (
      type === 'CallExpression' &&
      /^books\.(nq|findTransfer)$/.test(text(node.callee)) &&
      lock > source.indexOf('export')
    ) {
      const look = `\nconst stale = yield* require('queuebank/lab').read((books) => ${text(node)});`;
      const after = `${look}${source.slice(lock, node.start)}stale`;
      yield { start: lock, end: node.end, after, name: `${text(node)} before the lock` };
    }
  }
}

/** Every mutant of the two solutions of each lab. A name says where the change is, and what it is. */
export function allMutants() {
  return labs.flatMap(({ id: labId }) =>
    (['reference', 'alternative'] as const).flatMap((file) => {
      const original = solution(labId, file);
      const mutants = new Map();
      for (const { start, end, after, name } of editsOf(original)) {
        const source = original.slice(0, start) + after + original.slice(end);
        const lines = original.slice(0, start).split('\n');
        const place = `${labId}/${file}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
        // A mutant that does not parse would be caught for nothing, so this throws.
        transpile(source);
        mutants.set(source, { labId, source, name: `${place} ${name.replace(/\s+/g, ' ')}` });
      }
      return [...mutants.values()];
    }),
  );
}
