import type { Problem } from '../api/problem.ts';

/** The network answered with an error. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  readonly status: number;
  readonly code: string;
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.detail);
    this.status = problem.status;
    this.code = problem.code;
    this.problem = problem;
  }
}

/** No answer came. A write may still have taken effect: repeat it with the same key to find out. */
export class ConnectionError extends Error {
  override readonly name = 'ConnectionError';
  /** Nothing listens there, so the request was never sent. */
  readonly refused: boolean;

  constructor(origin: string, failure: unknown) {
    const { message, cause } = failure as Error & { cause?: { code?: string; message?: string } };
    super(`No answer from ${origin} (${cause?.code ?? cause?.message ?? message}).`, { cause: failure });
    this.refused = cause?.code === 'ECONNREFUSED';
  }
}

/** For `catch`, where something that does not exist should leave a blank. */
export function blankIfUnknown(error: unknown): undefined {
  if (error instanceof ApiError && error.status === 404) return undefined;
  throw error;
}

/** After such an error, a write may or may not have taken effect. A halt is a 503 too, but says that it has not. */
export function leavesOutcomeUnknown(error: unknown): error is Error {
  if (error instanceof ApiError) return error.status >= 500 && error.code !== 'link-halted';
  return error instanceof ConnectionError;
}
