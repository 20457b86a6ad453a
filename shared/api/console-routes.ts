import { z } from 'zod';
import { accountListQuery, accountListView } from './accounts.ts';
import { auditView } from './audit.ts';
import { faultBody, faultView, repairView } from './faults.ts';
import { problems } from './problem.ts';
import { healthView, stateView } from './state.ts';
import { timelineView, withdrawalTimelineView } from './timeline.ts';
import { transferListQuery, transferListView, transferParams } from './transfers.ts';
import { withdrawalParams } from './withdrawals.ts';

const textOf = (type: string, description: string) => ({ description, content: { [type]: { schema: z.string() } } });

/** The routes that the console (the server in front of all banks and ATMs) answers without forwarding them. */
export const consoleRoutes = {
  listTransfers: {
    method: 'GET',
    url: '/v1/transfers',
    schema: {
      summary: 'Read a page of the transfers, in the order of their acceptance',
      querystring: transferListQuery,
      response: { 200: transferListView, ...problems },
    },
  },
  getTimeline: {
    method: 'GET',
    url: '/v1/transfers/:id/timeline',
    schema: {
      summary: 'List each local transaction that a transfer went through',
      params: transferParams,
      response: { 200: timelineView, ...problems },
    },
  },
  getWithdrawalTimeline: {
    method: 'GET',
    url: '/v1/withdrawals/:id/timeline',
    schema: {
      summary: 'List each local transaction that a withdrawal went through',
      params: withdrawalParams,
      response: { 200: withdrawalTimelineView, ...problems },
    },
  },
  listAccounts: {
    method: 'GET',
    url: '/v1/accounts',
    schema: {
      summary: 'Read a page of the accounts, in order of id',
      querystring: accountListQuery,
      response: { 200: accountListView, ...problems },
    },
  },
  getState: {
    method: 'GET',
    url: '/v1/state',
    schema: { summary: 'Read the nodes, the broker and the queues', response: { 200: stateView, ...problems } },
  },
  audit: {
    method: 'GET',
    url: '/v1/audit',
    schema: { summary: 'Check the books of the whole network', response: { 200: auditView, ...problems } },
  },
  streamAudit: {
    method: 'GET',
    url: '/v1/audit/stream',
    schema: {
      summary: 'The same audit, with progress',
      response: { 200: textOf('application/x-ndjson', 'Lines of {progress}, then one of {report} or {error}') },
    },
  },
  injectFault: {
    method: 'POST',
    url: '/v1/faults',
    schema: {
      summary: 'Inject a fault. Answers once it is in force',
      body: faultBody,
      response: { 200: faultView, ...problems },
    },
  },
  liftFaults: {
    method: 'POST',
    url: '/v1/faults/lift',
    schema: {
      summary: 'End every fault in force, and disarm every crash point',
      response: { 200: repairView, ...problems },
    },
  },
  rebuildBank: {
    method: 'POST',
    url: '/v1/banks/:id/rebuild',
    schema: {
      summary: "Bring a bank that has lost commits forward, from the clearing bank's outbox",
      params: z.object({ id: z.string() }),
      response: { 200: z.object({ ok: z.literal(true), bank: z.string(), replayed: z.number() }), ...problems },
    },
  },
  getHealth: {
    method: 'GET',
    url: '/health',
    schema: {
      summary: 'Whether everything is up and every backlog is moving',
      response: { 200: healthView, 503: healthView },
    },
  },
  getMetrics: {
    method: 'GET',
    url: '/metrics',
    schema: { summary: 'Read metrics', response: { 200: textOf('text/plain', "In Prometheus's text format") } },
  },
} as const;
