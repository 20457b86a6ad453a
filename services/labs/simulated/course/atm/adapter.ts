import { z } from 'zod';
import type { Books } from '../../../../../shared/model/books.ts';
import { incomeAccount } from '../../../../../shared/model/internal-accounts.ts';
import type { AtmMessage, BankAnswerMessage, WithdrawalDetails } from '../../../../../shared/model/messages.ts';
import { findAtm } from '../../../../../shared/model/network.ts';
import type { Node } from '../../../../../shared/model/node.ts';
import { type Listing, type Withdrawal, withdrawalReference } from '../../../../../shared/model/records.ts';
import { dispatch } from '../../../../../shared/protocol/apply/message-effects.ts';
import {
  acceptWithdrawal,
  decline,
  dispense,
  timeOutWithdrawal,
} from '../../../../../shared/protocol/atm/at-the-atm.ts';
import { detailsOf, settleWithdrawal } from '../../../../../shared/protocol/atm/at-the-bank.ts';
import { isCutOff } from '../../../../../shared/protocol/atm/withdraw.ts';
import { type Handlers, productionHandlers } from '../../../../../shared/protocol/protocol.ts';
import { cents, Draft } from '../../adapters/ledger.ts';
import { ruleHandlers, withDecision } from '../../adapters/rules.ts';
import { Mistake, type OfferedBooks, type StudentCode, taking } from '../../adapters/student.ts';

const listingArguments = z.tuple([z.string()]);
const totalArguments = z.tuple([z.string(), cents]);
const postArguments = z.tuple([z.string(), cents, z.enum(['withdrawal', 'penalty'])]);

function offeredAtAtm(books: Books, details: WithdrawalDetails): OfferedBooks {
  const listingOf = (account: string): Listing => {
    if (account !== details.account) throw new Mistake(`This withdrawal is from ${details.account}, not ${account}`);
    return books.listing(account);
  };
  return {
    values: { offlineLimit: findAtm(books.network, books.self)?.offlineLimit },
    methods: {
      listing: taking('books.listing(account)', listingArguments, (account) => {
        const { overdraft, closed, paidOffline } = listingOf(account);
        return { overdraft, closed, paidOffline };
      }),
      setPaidOffline: taking('books.setPaidOffline(account, cents)', totalArguments, (account, paidOffline) =>
        books.saveListing({ ...listingOf(account), paidOffline }),
      ),
    },
  };
}

function offeredAtBank(books: Books, draft: Draft): OfferedBooks {
  return {
    values: { penalty: books.network.overdraftPenalty, incomeAccount: incomeAccount(books.self) },
    methods: {
      account: draft.accountMethod(),
      post: taking("books.post(account, cents, 'withdrawal' or 'penalty')", postArguments, (account, amount, kind) =>
        draft.post(account, amount, kind),
      ),
    },
  };
}

/** Lab 8. The student decides for an ATM that is cut off, and settles up at the bank afterwards. */
export function atmAdapter(student: StudentCode): Partial<Handlers> {
  const shown = ({ id, account, amount }: WithdrawalDetails): object => ({ id, account, amount });

  function decideAlone(node: Node, books: Books, details: WithdrawalDetails): Withdrawal {
    const decision = student.rule(node, 'onPartition', [shown(details)], offeredAtAtm(books, details));
    if (decision === 'dispense') return dispense(books, details, 'partition');
    if (decision !== 'decline') student.fail(node, 'onPartition', "onPartition must return 'dispense' or 'decline'");
    const { closed, overdraft } = books.listing(details.account);
    return decline(
      books,
      details,
      'partition',
      closed ? 'account-closed' : overdraft ? 'offline-limit' : 'no-overdraft',
    );
  }

  const decideAt =
    (node: Node) =>
    (books: Books, details: WithdrawalDetails): Withdrawal =>
      decideAlone(node, books, details);

  function paid(node: Node, books: Books, message: AtmMessage): void {
    const details = detailsOf(message);
    const debited = books.findWithdrawal(details) !== undefined;
    const draft = new Draft(books);
    student.rule(node, 'onPaid', [{ ...shown(details), debited }], offeredAtBank(books, draft));
    draft.write(withdrawalReference(details), (problem) => student.fail(node, 'onPaid', problem));
    if (debited) return settleWithdrawal(books, message);
    books.saveWithdrawal({ ...details, status: 'paid', mode: 'partition', reason: null });
    dispatch(books, details.atm, { kind: 'posted', ...details });
  }

  function posted(node: Node, books: Books, message: BankAnswerMessage): void {
    const { silentBanks } = books.node;
    books.updateNode({ silentBanks: silentBanks.filter((bank) => bank !== message.bank) });
    const withdrawal = books.findWithdrawal(message);
    const outcome = { ...shown(message), status: withdrawal?.status, mode: withdrawal?.mode };
    student.rule(node, 'onPosted', [outcome], offeredAtAtm(books, message));
  }

  return {
    ...ruleHandlers((node, books, message) => {
      if (message.kind === 'paid' && message.bank === node.id) paid(node, books, message);
      else if (message.kind === 'posted' && message.atm === node.id) posted(node, books, message);
      else return false;
      return true;
    }),
    withdraw(node, requests) {
      const cutOff = isCutOff(node);
      return withDecision(productionHandlers.withdraw(node, requests), (books) =>
        requests.map((request) => acceptWithdrawal(books, request, cutOff, decideAt(node))),
      );
    },
    timeOut: (node, ...ids) =>
      withDecision(productionHandlers.timeOut(node, ...ids), (books) => {
        for (const id of ids) {
          const withdrawal = books.findWithdrawal({ atm: node.id, id });
          if (withdrawal) timeOutWithdrawal(books, withdrawal, decideAt(node));
        }
      }),
  };
}
