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
  /** True if nothing listens at the address, in which case the request was certainly not sent. */
  readonly refused: boolean;

  constructor(origin: string, failure: unknown) {
    const { message, cause } = failure as Error & { cause?: { code?: string; message?: string } };
    super(`No answer from ${origin} (${cause?.code ?? cause?.message ?? message}).`, { cause: failure });
    this.refused = cause?.code === 'ECONNREFUSED';
  }
}

/** An error handler for `.catch()` that turns a 404 into undefined, and throws any other error again. */
export function blankIfUnknown(error: unknown): undefined {
  if (error instanceof ApiError && error.status === 404) return undefined;
  throw error;
}

/** Whether a write may have taken effect despite this error. `link-halted` is a 503 too, but writes nothing. */
export function leavesOutcomeUnknown(error: unknown): error is Error {
  if (error instanceof ApiError) return error.status >= 500 && error.code !== 'link-halted';
  return error instanceof ConnectionError;
}
