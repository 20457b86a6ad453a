import { z } from 'zod';

/** An error, as RFC 9457 has it, with a `code` for programs to act on. */
export const problem = z.object({
  title: z.string(),
  status: z.number(),
  code: z.string(),
  detail: z.string(),
});

const failure = (description: string) => ({
  description,
  content: { 'application/problem+json': { schema: problem } },
});

/** The errors that any route may answer with. */
export const problems = {
  '4xx': failure('The request is wrong, and nothing was written'),
  503: failure('A node is down or overloaded. Repeat the request after Retry-After, with the same key'),
};

export type Problem = z.infer<typeof problem>;
