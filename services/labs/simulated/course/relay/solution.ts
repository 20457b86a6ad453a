import { type Handler, readHead, send } from 'queuebank/lab';

let sent = 0;

/** The outbox may have grown. Also called once after this process has started. */
export function* onEnqueued(): Handler {
  const head = yield* readHead();
  if (head > sent) yield* send(sent + 1, head);
  sent = head;
}

/** The receiver says that it has processed messages 1 to `nq`. */
export function* onAnswer(nq: number): Handler {}

/** The timer that you set has run out. */
export function* onTimer(): Handler {}
