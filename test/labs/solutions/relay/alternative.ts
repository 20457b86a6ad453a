import { type Handler, probe, readHead, send, setTimer } from 'queuebank/lab';

// Remembers nothing: it asks where the receiver is, and sends what follows.
export function* onEnqueued(): Handler {
  yield* onTimer();
}

export function* onAnswer(nq: number): Handler {
  const head = yield* readHead();
  if (nq < head) yield* send(nq + 1, Math.min(head, nq + 20));
}

export function* onTimer(): Handler {
  yield* probe();
  yield* setTimer(2000);
}
