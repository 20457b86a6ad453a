import { accountBody, accountParams, accountView, statementQuery, statementView } from './accounts.ts';
import { problems } from './problem.ts';
import {
  batchBody,
  batchView,
  keyHeaders,
  transferBody,
  transferParams,
  transferView,
  waitQuery,
} from './transfers.ts';
import { atmParams, withdrawalBody, withdrawalView } from './withdrawals.ts';

/** The routes that nodes answer, and that the console passes on to them. */
export const nodeRoutes = {
  submitTransfer: {
    method: 'POST',
    url: '/v1/transfers',
    schema: {
      summary: 'Accept a transfer. The key is its id',
      headers: keyHeaders,
      body: transferBody,
      response: { 202: transferView, ...problems },
    },
  },
  submitBatch: {
    method: 'POST',
    url: '/v1/transfers/batch',
    schema: { summary: 'Accept many transfers', body: batchBody, response: { 202: batchView, ...problems } },
  },
  getTransfer: {
    method: 'GET',
    url: '/v1/transfers/:id',
    schema: {
      summary: "Read a transfer's status, or wait for a final one",
      params: transferParams,
      querystring: waitQuery,
      response: { 200: transferView, ...problems },
    },
  },
  openAccount: {
    method: 'POST',
    url: '/v1/accounts',
    schema: { summary: 'Open an account', body: accountBody, response: { 201: accountView, ...problems } },
  },
  closeAccount: {
    method: 'POST',
    url: '/v1/accounts/:id/close',
    schema: {
      summary: 'Close an account. It keeps its balance',
      params: accountParams,
      response: { 200: accountView.partial({ balance: true }), ...problems },
    },
  },
  getAccount: {
    method: 'GET',
    url: '/v1/accounts/:id',
    schema: { summary: 'Read an account', params: accountParams, response: { 200: accountView, ...problems } },
  },
  getStatement: {
    method: 'GET',
    url: '/v1/accounts/:id/entries',
    schema: {
      summary: "Read a page of an account's statement",
      params: accountParams,
      querystring: statementQuery,
      response: { 200: statementView, ...problems },
    },
  },
  withdraw: {
    method: 'POST',
    url: '/v1/atms/:id/withdrawals',
    schema: {
      summary: 'Withdraw cash at an ATM',
      params: atmParams,
      headers: keyHeaders,
      body: withdrawalBody,
      response: { 200: withdrawalView, ...problems },
    },
  },
} as const;
