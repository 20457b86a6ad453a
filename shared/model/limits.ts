/** The bounds on requests, groups and queues that the protocol and its API promise. */
export const limits = {
  maxTransferCents: 100_000_000_000n,
  maxOpeningCents: 100_000_000_000_000n,
  maxKeyLength: 255,
  maxIdLength: 64,
  maxMemoLength: 500,
  maxBatchTransfers: 10_000,
  maxBatchBodyBytes: 16 * 1024 * 1024,
  /** Of all the batches that the console, or the clearing bank, holds at one time. The next one is turned away. */
  maxOpenBatchBytes: 128 * 1024 * 1024,
  /** Requests that the console has passed on to one node and that still wait for their answer. */
  maxForwardedRequests: 4_096,
  maxBodyBytes: 64 * 1024,
  /** Of all the bodies that a server holds, apart from batches and very small ones. */
  maxOpenBodyBytes: 64 * 1024 * 1024,
  /** For a request's headers and body to arrive. */
  receiveWithinMs: 30_000,
  maxBodyDepth: 8,
  maxStatementPage: 1_000,
  maxWaitSeconds: 60,

  /** Requests that share one transaction. */
  maxGroupRequests: 10_000,
  /** Requests that may wait for a transaction; the next one is turned away. */
  maxWaitingRequests: 40_000,
  /** The same for HTTP calls, each of which also holds a connection. */
  maxWaitingCalls: 4_000,
  /** Callers that wait at a node for a transfer to become final. */
  maxWaitingPolls: 8_192,

  maxRangeMessages: 10_000,
  /**
   * How many ranges a sender may have unanswered. With two, one is being applied while the next waits in the broker.
   */
  maxRangesInFlight: 2,
  /** Silence before the first probe. It doubles with each probe that goes unanswered. */
  probeAfterMs: 250,
  maxProbeAfterMs: 1_000,
  idleProbeMs: 15_000,
  /** How often an idle ATM probes the clearing bank, so that it knows of a partition before the next customer comes. */
  atmIdleProbeMs: 3_000,
  /** How long a node whose database may have been restored waits for silent peers before it takes new work. */
  compareWithinMs: 5_000,
} as const;
