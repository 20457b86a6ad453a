/** Input or a setting that cannot be used. Its message is the one line that the user sees. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

/** A temporary failure. The same request, with the same idempotency key, may work later. */
export class Unavailable extends Error {}

/** The node has yet to hear from its peers whether its database has lost commits. Nothing was written. */
export class NotCompared extends Unavailable {
  constructor(node: string) {
    super(`${node} is asking the other nodes whether its database has lost commits. Send the request again.`);
  }
}
