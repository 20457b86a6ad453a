import { Square, X } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { controls, recoveries } from '../connection/live-state.ts';
import { Button } from './button.tsx';
import { dismiss, earlier, type RequestProgress, type SentRequest } from './sent-requests.ts';

/** Short requests, because a browser has few connections to one host and a long wait would keep one. */
const lookUpEveryMs = { answered: 400, unknown: 1_000 };

/** Says how one request stands, and keeps looking up its key for as long as that may change. */
export function RequestNotice({ request }: { readonly request: SentRequest }): JSX.Element {
  const progress = request.progress.value;
  useEffect(() => {
    if (progress.phase === 'sending' || !request.needsLookUp) return;
    const timer = setTimeout(() => request.lookUp(), lookUpEveryMs[progress.phase]);
    return () => clearTimeout(timer);
  }, [request, progress]);

  const { phase, answer } = progress;
  const tone = typeof answer === 'object' ? answer.tone : phase === 'sending' ? 'plain' : 'bad';
  const canDismiss = phase !== 'sending' && earlier.value.includes(request);
  return (
    <div class={`notice request ${tone}`}>
      <p>{wordsOf(request.operation.summary, progress)}</p>
      {(request.canStop || canDismiss) && (
        <Button toggles onPress={() => (canDismiss ? dismiss(request) : request.stopRetrying())}>
          {canDismiss ? <X /> : <Square />} {canDismiss ? 'Dismiss' : 'Stop retrying'}
        </Button>
      )}
    </div>
  );
}

function wordsOf(
  summary: string,
  { phase, trouble, untilRecovery = recoveries.value, answer }: RequestProgress,
): JSX.Element {
  if (phase === 'answered' && typeof answer === 'object') {
    const replayed = controls.value?.honoursKeys ? 'Same key, so nothing moved again.' : 'Answered as a repeat.';
    return (
      <>
        {answer.replayed && <b>{replayed} </b>}
        {answer.words}
      </>
    );
  }
  const why = untilRecovery === recoveries.value ? trouble : 'No answer came during the outage.';
  return (
    <>
      <b>{summary}:</b> {why} {phase === 'sending' && (why ? 'Still asking…' : 'Waiting for the answer…')}
      {(phase === 'unknown' || answer) && afterLookUp(answer)}
    </>
  );
}

function afterLookUp(answer: RequestProgress['answer']): JSX.Element {
  const honoursKeys = controls.value?.honoursKeys;
  const found = typeof answer === 'object';
  return (
    <>
      {answer === undefined && 'Whether it took effect is not known yet.'}
      {answer === 'absent' && `Its key is not on record so far${honoursKeys ? ', so it has moved no money' : ''}.`}
      {found && <>Its key is on record: {answer.words}</>}{' '}
      {!honoursKeys && 'Sending it again may pay twice, since this network may not check keys.'}
      {honoursKeys && !found && 'Sending it again is safe: it keeps its key, and one key moves money once.'}
    </>
  );
}

export function EarlierRequests(): JSX.Element {
  return (
    <div class="earlier" role="status" aria-label="Earlier requests">
      {earlier.value.length > 0 && <h3>Earlier requests</h3>}
      {earlier.value.map((request) => (
        <RequestNotice key={request.key} request={request} />
      ))}
    </div>
  );
}
