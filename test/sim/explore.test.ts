import { expect, test } from 'vitest';
import { programOf } from '../../shared/safeguards/program-of.ts';
import { completeBounds } from '../../shared/sim/explorer/bounds.ts';
import { explore } from '../../shared/sim/explorer/explore.ts';
import { type Preset, presets } from '../../shared/sim/explorer/presets.ts';
import { isFault } from '../../shared/sim/shrink.ts';
import type { World } from '../../shared/sim/world.ts';
import legsEnqueuedApart from '../mutants/handlers/legs-enqueued-apart.ts';

const program = programOf();

/** The distinct ways in which the runs of a search end. */
function endings(preset: Preset, describe: (world: World) => unknown): string[] {
  const seen = new Set<string>();
  const { ok, complete } = explore({ ...program, checkSettled: (world) => seen.add(String(describe(world))) }, preset);
  expect({ ok, complete }).toEqual({ ok: true, complete: true });
  return [...seen].sort();
}

test.each(Object.entries(presets))(
  'the preset %s keeps every guarantee with any one of its faults',
  (_name, preset) => {
    const bounds = { ...completeBounds(preset.bounds), faults: 1 };
    expect(explore(program, { ...preset, bounds })).toMatchObject({ ok: true, complete: true, faultsCovered: 1 });
  },
);

test("the ATM's race is won by each of the answer, the time-out and a restart", () => {
  const decision = ({ ledgers }: World) => {
    const { status, mode, reason } = ledgers.of('ATM1').withdrawals.get('ATM1/w1') ?? {};
    return status && `${status} ${reason ?? mode}`;
  };
  const bounds = { crashes: 1, earlyTimers: 1, faults: 1 };
  expect(endings({ ...presets.atm, bounds }, decision)).toEqual([
    'declined restarted',
    'dispensed normal',
    'dispensed partition',
    'undefined', // before the call
  ]);
});

test('a preemption lets the later of two rivals win', () => {
  const winner = ({ ledgers }: World) => ledgers.clearing.entries[0]?.reference;
  expect(endings({ ...presets.local, bounds: {} }, winner)).not.toContain('t2');
  expect(endings({ ...presets.local, bounds: { preemptions: 1 } }, winner)).toContain('t2');
});

test('setting a node up again from its fields reaches the states that replaying its whole life does', () => {
  const search = { ...presets.direct, bounds: { earlyTimers: 1 } };
  expect(explore(program, { ...search, moduleState: true }).states).toBe(explore(program, search).states);
});

test('a search that is cut short says so', () => {
  expect(explore(program, { ...presets.direct, maxStates: 1_000 })).toMatchObject({
    complete: false,
    faultsCovered: 0,
  });
});

test('a failure has the fewest faults that cause it, and none is found in bounds too tight for it', () => {
  const search = { ...presets.direct, properties: ['exactly-once'] as const };
  const { failures } = explore(programOf(legsEnqueuedApart), search);
  expect(failures[0]?.script.moves.filter(isFault)).toEqual([{ type: 'crash', node: 'C', worker: 0 }]);
  expect(explore(programOf(legsEnqueuedApart), { ...search, bounds: { misdeliveries: 1 } }).ok).toBe(true);
});
