import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from 'undici';

/** Runs `callers` closed loops. `send` resolves to how many transfers were accepted. */
export async function drive({ callers, send, seconds = Infinity, transfers = Infinity }) {
  const startedMs = performance.now();
  const answerMs = [];
  let accepted = 0;
  const caller = async () => {
    while (performance.now() - startedMs < seconds * 1000 && accepted < transfers) {
      const sentMs = performance.now();
      const count = await send();
      accepted += count;
      if (count > 0) answerMs.push(performance.now() - sentMs);
    }
  };
  await Promise.all(Array.from({ length: callers }, caller));
  return { startedMs, accepted, answerMs };
}

/** The clock runs from the first request until the last leg has committed. */
export async function settledRate(system, load) {
  const { startedMs, accepted, answerMs } = await drive(load);
  await system.settled(accepted);
  return { perSecond: accepted / ((performance.now() - startedMs) / 1000), accepted, answerMs };
}

export async function until(condition) {
  while (!(await condition())) await sleep(10);
}

/** The same client for every system. It uses undici's lowest level, since it shares the cores with them. */
export function httpSender(url, connections = 64) {
  // undici's own pool searches all its connections for each request.
  const clients = Array.from({ length: connections }, () => new Client(url));
  const idle = [...clients];
  const post = (path, headers, body) =>
    new Promise((resolve, reject) => {
      const chunks = [];
      let status = 0;
      const client = idle.pop() ?? clients[0];
      client.dispatch(
        { method: 'POST', path, headers: ['content-type', 'application/json', ...headers], body },
        {
          onRequestStart() {},
          onResponseStart: (_controller, code) => {
            status = code;
          },
          onResponseData: (_controller, chunk) => chunks.push(chunk),
          onResponseEnd() {
            idle.push(client);
            resolve({ status, body: Buffer.concat(chunks) });
          },
          onResponseError: (_controller, error) => reject(error),
        },
      );
    });
  const accepted = ({ status, body }, count) => {
    if (status === 503) return 0;
    if (status !== 202 || body.includes('"error":')) throw new Error(`${status} ${body.toString().slice(0, 300)}`);
    return count;
  };
  const prepareBatch = (next, size) => {
    const body = Buffer.from(JSON.stringify({ transfers: Array.from({ length: size }, next) }));
    return async () => accepted(await post('/v1/transfers/batch', [], body), size);
  };
  return {
    one: async ({ id, from, to, amount, route }) =>
      accepted(await post('/v1/transfers', ['idempotency-key', id], JSON.stringify({ from, to, amount, route })), 1),
    batch: (next, size) => prepareBatch(next, size)(),
    prepareBatch,
    close: () => Promise.all(clients.map((client) => client.close())),
  };
}
