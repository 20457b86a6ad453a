import { type Handler, readHead, send, setTimer } from 'queuebank/lab';

const windowSize = 10;
let confirmed = 0;
let sent = 0;

function* sendMore(): Handler {
  const last = Math.min(yield* readHead(), confirmed + windowSize);
  if (last <= sent) return;
  yield* send(sent + 1, last);
  sent = last;
  yield* setTimer(1000);
}

export function* onEnqueued(): Handler {
  yield* sendMore();
}

export function* onAnswer(nq: number): Handler {
  confirmed = Math.max(confirmed, nq);
  sent = Math.max(sent, confirmed);
  yield* sendMore();
}

export function* onTimer(): Handler {
  sent = confirmed;
  yield* sendMore();
}
