// WRONG: after a time-out it probes until B answers, then resends but sets no timer; if that resend is lost too, the queue is stranded.
import { probe, readHead, send, setTimer } from 'queuebank/lab';

let acked = 0,
  sent = 0,
  probing = false;
export function* onEnqueued() {
  const head = yield* readHead();
  if (head > sent) {
    yield* send(sent + 1, head);
    sent = head;
    yield* setTimer(1000);
  }
}
export function* onAnswer(nq) {
  acked = Math.max(acked, nq);
  sent = Math.max(sent, acked);
  if (probing) {
    probing = false;
    if (sent > acked) yield* send(acked + 1, sent);
    gaveAgain = true;
  }
}
let gaveAgain = false;
export function* onTimer() {
  if (gaveAgain) {
    gaveAgain = false;
    return;
  }
  if (acked < sent) {
    probing = true;
    yield* probe();
    yield* setTimer(1000);
  }
}
