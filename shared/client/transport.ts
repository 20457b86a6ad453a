import { toKeyHeader } from '../api/headers.ts';
import type { Problem } from '../api/problem.ts';
import { ApiError, ConnectionError } from './errors.ts';
import { steadyNowMs } from './steady-now.ts';

/** The lines of a streamed body, as they arrive. */
export async function* linesOf(response: Response): AsyncGenerator<string> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  if (!reader) return;
  let unfinished = '';
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (unfinished + chunk.value).split('\n');
    unfinished = lines.pop() ?? '';
    yield* lines;
  }
}

export interface ClientOptions {
  /** The URL of the console, the server that offers the network's HTTP API. */
  readonly url: string;
  readonly token?: string | undefined;
  /** How long to keep repeating a request that got a 503 or no answer. With 0 it is tried once. The default is 30 s. */
  readonly retryForMs?: number | undefined;
  /** How long one attempt may take, beyond any wait that it asks for. Default 30 s. */
  readonly timeoutMs?: number | undefined;
  /** Called before each repeat. Throw to give up. */
  readonly onRetry?: ((error: ApiError | ConnectionError) => void) | undefined;
  /** Ends all requests and retries. */
  readonly signal?: AbortSignal | undefined;
}

export interface Request {
  readonly method: 'GET' | 'POST';
  readonly path: string;
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>>;
  readonly body?: unknown;
  readonly key?: string;
  /** How long this request asks the server to wait, which is added to the time-out. */
  readonly waitMs?: number;
  /** Sends the request only once, because repeating it is unsafe or useless. */
  readonly once?: boolean;
  /** An HTTP error status whose body is to be returned as a normal answer, such as the 503 of `/health`. */
  readonly alsoAccept?: number;
}

const firstPauseMs = 50;
const longestPauseMs = 1_000;

/** Repeats the same request, with the same idempotency key, until it is answered or time is up. */
export async function send<Result>(
  options: ClientOptions,
  request: Request,
  read: (response: Response) => Promise<Result>,
): Promise<Result> {
  const deadline = steadyNowMs() + (options.retryForMs ?? 30_000);
  for (let pauseMs = firstPauseMs; ; pauseMs = Math.min(2 * pauseMs, longestPauseMs)) {
    try {
      return await attempt(options, request, read);
    } catch (error) {
      if (request.once || !isPassing(error) || steadyNowMs() + pauseMs > deadline) throw error;
      options.onRetry?.(error);
    }
    // The jitter keeps clients that were turned away together from coming back together.
    await new Promise((resolve) => setTimeout(resolve, pauseMs * (0.5 + Math.random() / 2)));
  }
}

/** Whether repeating the request may help. `link-halted` means a database lost commits, which needs an operator. */
function isPassing(error: unknown): error is ApiError | ConnectionError {
  return error instanceof ApiError
    ? error.status === 503 && error.code !== 'link-halted'
    : error instanceof ConnectionError;
}

async function attempt<Result>(
  { url, token, timeoutMs = 30_000, signal }: ClientOptions,
  { method, path, query = {}, body, key, waitMs = 0, alsoAccept }: Request,
  read: (response: Response) => Promise<Result>,
): Promise<Result> {
  signal?.throwIfAborted();
  const target = new URL(url.replace(/\/+$/, '') + path);
  for (const [name, value] of Object.entries(query)) if (value !== undefined) target.searchParams.set(name, `${value}`);
  const headers = new Headers();
  if (token) headers.set('authorization', `Bearer ${token}`);
  if (key !== undefined) headers.set('idempotency-key', toKeyHeader(key));
  if (body !== undefined) headers.set('content-type', 'application/json');
  const json = body === undefined ? null : JSON.stringify(body);

  const abort = new AbortController();
  const giveUp = (): void => abort.abort(new Error('timed out'));
  const timer = setTimeout(giveUp, timeoutMs + waitMs);
  signal?.addEventListener('abort', giveUp);
  try {
    const response = await fetch(target, { method, headers, body: json, signal: abort.signal });
    if (!response.ok && response.status !== alsoAccept) throw new ApiError(await problemIn(response));
    return await read(response);
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof SyntaxError)
      throw new ApiError(foreignAnswer(502, `${target.origin} answered, but not in JSON`));
    throw error instanceof ApiError ? error : new ConnectionError(target.origin, error);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', giveUp);
  }
}

async function problemIn(response: Response): Promise<Problem> {
  const text = await response.text();
  if (response.headers.get('content-type')?.startsWith('application/problem+json')) return JSON.parse(text);
  return foreignAnswer(response.status, `${new URL(response.url).origin} answered ${response.status}`);
}

function foreignAnswer(status: number, what: string): Problem {
  return {
    title: 'Unexpected answer',
    status,
    code: 'unexpected-answer',
    detail: `${what}. Is it a queuebank console?`,
  };
}
