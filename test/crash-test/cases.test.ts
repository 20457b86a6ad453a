import { describe, expect, test } from 'vitest';
import { runCheckedTest, withSandboxes } from '../../services/crash-test/crash-test.ts';
import { hasServerBinaries } from '../../shared/host/servers/binaries.ts';
import { reportedCases } from './corpus.ts';

// Each case here gets only the fault that matters to it, and short waits. `npm run check:corpus` judges them all in full.

function judge(name, fault, changes = {}) {
  const { test: file } = reportedCases.find((one) => one.name === name);
  return withSandboxes(file, {}, (read, sandboxes) =>
    runCheckedTest({ ...read, timeoutMs: 4_000, ...changes }, sandboxes, { faults: [fault], parallel: 2 }),
  );
}

describe.skipIf(!hasServerBinaries() || process.platform !== 'linux')('cases from bug reports', () => {
  test.each([
    ['aborted-transaction', 'error', 'is 0, and should be', 'SAVEPOINT'],
    ['date-doubled', 'kill', '60 days from now, and should be 30 days', 'same transaction'],
    ['enqueue-before-commit', 'delay', 'is creating, and should be ready', 'queued before the COMMIT'],
    ['key-reused', 'duplicate', 'With no fault at all: the idempotency key `customer-w`', 'id of one operation'],
    ['last-attempt-blocks', 'outage', 'kept failing', ''],
    ['lease-no-fence', 'rival', 'is 14, and should be 7', 'outlive its lease'],
    ['max-stalled', 'kill', 'stalled more than allowable', 'maxStalledCount'],
    ['redis-database-1', 'duplicate', '`Redis revenue in database 1.value` is 2000', 'done again'],
    ['wrong-cure', 'kill', '`bull:out` has 0 jobs', 'outbox'],
  ])('%s falls to %s', async (name, fault, message, cure) => {
    const { failures } = await judge(`${name}/bug`, fault);
    expect(failures).toMatchObject([
      { message: expect.stringContaining(message), cure: expect.stringContaining(cure) },
    ]);
  });

  test.each([
    ['batch-resend', 'lost-answer'],
    ['database-setting', 'rival'],
    ['fresh-key-in-body', 'lost-answer'],
    ['last-attempt-blocks', 'outage'],
    ['long-lease', 'kill'],
  ])('%s raises no false alarm under %s', async (name, fault) => {
    const { verdict, tried } = await judge(`${name}/fixed`, fault);
    expect({ verdict, wasTried: tried[fault] > 0 }).toEqual({ verdict: 'passed', wasTried: true });
  });

  test.each([
    [undefined, 'undecided'],
    ['same-end', 'failed'],
    ['any-end', 'passed'],
  ])('an end that depends on the order, with order %s, is %s', async (order, verdict) => {
    expect(await judge('out-of-order/bug', 'reorder', { order })).toMatchObject({ verdict });
  });
});
