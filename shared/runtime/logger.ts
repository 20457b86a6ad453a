import { type Logger, pino } from 'pino';

export type { Logger };

/** JSON lines, written at once so that a SIGKILL loses none. `destination` is a file or a descriptor. */
export function createLogger(name: string, level: string, destination: string | number = 1): Logger {
  return pino(
    {
      name,
      level,
      base: { pid: process.pid },
      // Log only these fields of an error, because drivers attach their connection settings, passwords included.
      serializers: { err: ({ message, stack, code }: NodeJS.ErrnoException) => ({ message, stack, code }) },
    },
    // A full disk must not end the process. The lines are kept, and written with the next one that fits.
    pino.destination({ dest: destination, sync: true }).on('error', () => {}),
  );
}
