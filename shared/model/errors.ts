/** Input or a setting that cannot be used. Its message is the one line that the user sees. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

/** A passing failure. The same request, with the same key, may work later. */
export class Unavailable extends Error {}
