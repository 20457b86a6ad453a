// Node loads this file into a worker, through NODE_OPTIONS, so that the tester can fast-forward the worker's clock.
// Until the tester first asks for that, it only keeps a list of the timers. `process-clocks.ts` describes the messages.

const { createHook } = require('node:async_hooks') as typeof import('node:async_hooks');
const { connect } = require('node:net') as typeof import('node:net');
const { createInterface } = require('node:readline') as typeof import('node:readline');
const timers = require('node:timers') as typeof import('node:timers');
const { isMainThread } = require('node:worker_threads') as typeof import('node:worker_threads');

/** Node has no public way to ask when a timer is due, so these are its private fields. */
interface Timer extends NodeJS.Timeout {
  _idleTimeout: number;
  readonly _idleStart: number;
  readonly _destroyed: boolean;
}

/** For each timer, when it was last started, and how much time has been skipped since then. */
const pending = new Map<Timer, { readonly startMs: number; readonly skippedMs: number }>();
const ahead = { monotonicMs: 0, dateMs: 0 };

/** Makes the functions that tell the time add what has been skipped. */
function shiftClocks(): void {
  const [realDateNow, realNow, realHrtime] = [Date.now, performance.now.bind(performance), process.hrtime.bigint];
  Date.now = () => realDateNow() + ahead.dateMs;
  performance.now = () => realNow() + ahead.monotonicMs;
  process.hrtime.bigint = () => realHrtime() + BigInt(ahead.monotonicMs) * 1_000_000n;
  globalThis.Date = new Proxy(Date, {
    construct: (real, args, subclass) => Reflect.construct(real, args.length > 0 ? args : [Date.now()], subclass),
  });
  Date.prototype.constructor = Date;
}

/** Node itself then calls the timer, so an interval goes on afterwards with its own period. */
function fireSoon(timer: Timer): void {
  const durationMs = timer._idleTimeout;
  timer._idleTimeout = 1;
  timer.refresh();
  timer._idleTimeout = durationMs;
}

/** Skips this much time for every timer. Gives the time that is left of each that was set for longer than `longMs`. */
async function skip(byMs: number, longMs: number): Promise<number[]> {
  const probe = timers.setTimeout(() => {}) as Timer;
  const nowMs = probe._idleStart;
  timers.clearTimeout(probe);

  const longLeftMs: number[] = [];
  let hasFired = false;
  for (const [timer, before] of pending) {
    if (timer._destroyed) {
      pending.delete(timer);
      continue;
    }
    const skippedMs = byMs + (timer._idleStart === before.startMs ? before.skippedMs : 0);
    const leftMs = timer._idleStart + timer._idleTimeout - nowMs - skippedMs;
    pending.set(timer, { startMs: timer._idleStart, skippedMs: leftMs > 0 ? skippedMs : 0 });
    if (leftMs <= 0) fireSoon(timer);
    else if (timer._idleTimeout > longMs) longLeftMs.push(leftMs);
    hasFired ||= leftMs <= 0;
  }
  if (hasFired) await new Promise((resolve) => timers.setTimeout(resolve, 1));
  return longLeftMs;
}

if (isMainThread) {
  createHook({
    init(_id, type, _trigger, timer) {
      if (type === 'Timeout') pending.set(timer as Timer, { startMs: Number.NaN, skippedMs: 0 });
    },
  }).enable();

  // This connection must not keep alive a worker that has finished.
  const tester = connect({ host: '127.0.0.1', port: Number(process.env.QUEUEBANK_CLOCK_PORT), noDelay: true }).unref();
  tester.write(`${process.pid}\n`);
  createInterface(tester)
    .on('error', () => {})
    .once('line', shiftClocks)
    .on('line', async (line) => {
      const { byMs, dateAheadMs, longMs } = JSON.parse(line);
      ahead.monotonicMs += byMs;
      ahead.dateMs = dateAheadMs;
      tester.write(`${JSON.stringify(await skip(byMs, longMs))}\n`);
    });
}
