import { z } from 'zod';

/** An error, as RFC 9457 has it, with a `code` for programs to act on. */
export const problem = z.object({
  title: z.string(),
  status: z.number(),
  code: z.string(),
  detail: z.string(),
});

export type Problem = z.infer<typeof problem>;
