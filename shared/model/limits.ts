/** The bounds on requests, groups and queues that the protocol and its API promise. */
export const limits = {
  maxTransferCents: 100_000_000_000n,
  maxOpeningCents: 100_000_000_000_000n,
  maxKeyLength: 255,
  maxIdLength: 64,
  maxMemoLength: 500,
  maxBatchTransfers: 10_000,
  maxBatchBodyBytes: 16 * 1024 * 1024,
  /** The total size of the batches that the console, or the clearing bank, holds at once. More are turned away. */
  maxOpenBatchBytes: 128 * 1024 * 1024,
  /** Requests that the console has passed on to one node and that still wait for their answer. */
  maxForwardedRequests: 4_096,
  maxBodyBytes: 64 * 1024,
  /** The total size of the request bodies that a server holds at once, not counting batches and very small bodies. */
  maxOpenBodyBytes: 64 * 1024 * 1024,
  /** How long a client has to send a request's headers and body. */
  receiveWithinMs: 30_000,
  maxBodyDepth: 8,
  maxStatementPage: 1_000,
  maxWaitSeconds: 60,

  /** How many requests may be committed together in one database transaction. */
  maxGroupRequests: 10_000,
  /** Requests that may wait for a transaction; the next one is turned away. */
  maxWaitingRequests: 40_000,
  /** How many HTTP calls may wait for a transaction. The limit is lower, as each call also holds a connection. */
  maxWaitingCalls: 4_000,
  /** Callers that wait at a node for a transfer to become final. */
  maxWaitingPolls: 8_192,

  maxRangeMessages: 10_000,
  /** A range is a batch of messages. With two unanswered, one is being applied while the next waits in the broker. */
  maxRangesInFlight: 2,
  /** How long a sender waits for an answer before it probes (asks what has arrived). Later waits double. */
  probeAfterMs: 250,
  maxProbeAfterMs: 1_000,
  idleProbeMs: 15_000,
  /** How often an idle ATM checks that the clearing bank answers, so as to notice an outage before a customer comes. */
  atmIdleProbeMs: 3_000,
  /** How long a node whose database may have been restored waits for silent peers before it takes new work. */
  compareWithinMs: 5_000,
} as const;
