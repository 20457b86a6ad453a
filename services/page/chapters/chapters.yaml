# The guided path.
#
# say          The caption. [broker] is a term that the page explains. {$90|A1} quotes the picture: the part that is marked
#              data-subject="A1" must show $90. Tests check every quotation, and allow no figure outside one.
# do           What happens before the picture is taken: methods of ChapterRun, each with its arguments.
# safeguard    It is off until the step with addsSafeguard, at which the run starts again from the opening balances.
# looksBackAt  The step shows the picture of that earlier step again.
# experiment   The reader gets a running network, and a button that injects the fault and sends $10.
# hides        Parts of the picture that a later chapter introduces.

- id: transfer
  title: A transfer
  hides: [outbox, nq]
  steps:
    - title: The problem
      say: >-
        Account A1 holds {$100|A1} at Bank A, and must pay account A2 at Bank B. A [transaction] saves several changes
        together, or none of them. But it works inside one database, and each bank has its own.
    - title: Two messages
      do: [transfer, flow]
      say: >-
        So Bank C takes the request for {$10|request 1} and sends two messages: a {debit|broker Q1}, which takes money,
        and a {credit|broker Q2}, which adds it. They wait in the queues of a [broker], a server that carries messages.
    - title: The debit arrives
      do: [deliver A, flow]
      say: >-
        Bank A applies the debit, so A1 now holds {$90|A1}. The {credit|broker Q2} is still [in flight], which means on
        its way. Neither bank waits for the other.
    - title: The credit arrives
      do: [settle]
      say: >-
        Bank B applies the credit, and A2 holds {$110|A2}. That was easy, because nothing failed. But banks crash and
        messages get lost. The next four chapters each add one safeguard.

- id: outbox
  title: The outbox
  safeguard: outbox
  hides: [nq]
  steps:
    - title: The naive way
      do: [transfer, untilAnswered]
      say: >-
        Bank C saves the transfer in its database, and answers that it is {accepted|request 1}. The {debit|outbox Q1}
        and the {credit|outbox Q2} that it has yet to send are only in its [memory].
    - title: A crash
      do: [until C sent, crash C]
      say: >-
        Bank C hands the {debit|broker Q1} to the broker. Before it can send the credit, it {crashes|state C}. A crash
        wipes the {memory|outbox Q2}, and the credit with it.
    - title: Money is lost
      do: [deliver A, flow, restart C, settle]
      say: >-
        Bank A applies the debit, so A1 holds {$90|A1}. Bank C restarts with no message to send. A2 should hold
        {$110|due A2}, but stays at {$100|A2} for good.
    - title: Where it went wrong
      looksBackAt: 2
      say: >-
        Look back at the crash. The transfer was saved and {accepted|request 1}, but the credit was only in the
        {memory|outbox Q2} that it wiped. Saving and sending are separate acts, and a crash can fall between them.
    - title: The safeguard
      addsSafeguard: true
      do: [transfer, untilAnswered]
      say: >-
        Start again with an [outbox]: a table of messages to send, in Bank C’s own database. One transaction saves the
        transfer, the {debit|outbox Q1} and the {credit|outbox Q2}. Each stays until its bank reports it as applied.
    - title: The same crash
      do: [until C sent, crash C]
      say: >-
        Bank C hands a copy of the {debit|broker Q1} to the broker, and {crashes|state C} at the same moment as before.
        A database survives a crash, so the {credit|outbox Q2} is still in the outbox.
    - title: Nothing is lost
      do: [deliver A, flow, restart C, settle]
      say: >-
        Bank C restarts, and sends what has not been applied: the credit. A1 holds {$90|A1} and A2 holds {$110|A2}. With
        an outbox, a saved transfer cannot lose its messages.
    - title: Try it yourself
      experiment: { button: Send and crash, fault: { type: crash-at, node: C, point: "send:after-publish" } }
      say: >-
        The button sends a transfer, and crashes Bank C after its first message. Try it with the outbox on, and then
        with it off.

- id: nq
  title: The counter NQ
  safeguard: nq
  steps:
    - title: Messages can arrive twice
      do: [transfer, flow, deliver B, flow]
      say: >-
        To spot a repeat, messages are numbered, and each bank keeps [NQ]: the Number of messages from its Queue that it
        has applied. Bank B has applied its credit, so its NQ is {1|NQ Q2}. Bank A’s is {0|NQ Q1}, and debit {#1|broker
        Q1} is on its way.
    - title: The naive way, and a crash
      do: [deliver A, until A committed, crash A]
      say: >-
        Bank A saves the new balance, {$90|A1}, and means to save NQ in a second transaction. It {crashes|state A}
        first, so NQ is still {0|NQ Q1}. The broker never heard that debit {#1|broker Q1} was done, so it will deliver
        it again.
    - title: Money is lost
      do: [restart A, settle]
      say: >-
        Bank A restarts and gets the same debit again. NQ had not counted it, so it looks new. Bank A applies it a
        second time, and only now counts it. A1 should hold {$90|due A1}, but holds {$80|A1}.
    - title: Where it went wrong
      looksBackAt: 2
      say: >-
        Look back at the crash. The balance of {$90|A1} says that the debit is done, but the NQ of {0|NQ Q1} says that
        it is not. They were saved separately, and the crash fell between them.
    - title: The safeguard
      addsSafeguard: true
      do: [transfer, flow, deliver B, flow]
      say: >-
        Start again, with debit {#1|broker Q1} on its way. This time Bank A will save the balance and NQ in the same
        transaction, so either both change or neither does.
    - title: The same crash
      do: [deliver A, until A committed, crash A]
      say: >-
        Bank A saves the balance of {$90|A1} together with an NQ of {1|NQ Q1}, and {crashes|state A} as before. The
        outbox is drawn with unapplied messages only. But the broker was never told, and will deliver debit {#1|broker
        Q1} again.
    - title: Nothing is lost
      do: [restart A, settle]
      say: >-
        Bank A restarts and gets the same debit again. Its NQ of {1|NQ Q1} already counts that message, so the repeat is
        {skipped|skipped Q1}. A1 stays at {$90|A1}. The debit arrived twice, and was applied once.
    - title: Try it yourself
      experiment: { button: Send and crash, fault: { type: crash-at, node: A, point: "apply:after-commit" } }
      say: >-
        The button sends a transfer, and crashes Bank A just after it saves the balance. Try it with the safeguard on,
        and then with it off.

- id: resending
  title: Resending
  safeguard: resending
  steps:
    - title: The naive way
      do: [transfer, flow]
      say: >-
        Bank C sends each message of its outbox once, and trusts the broker to deliver it. The broker now has a copy of
        the {debit|broker Q1} and of the {credit|broker Q2}.
    - title: The broker fails
      do: [lose B, deliver A, flow]
      say: >-
        Brokers can fail too. This one delivers the debit, so A1 holds {$90|A1}. But its copy of the credit is
        {lost|broker Q2}.
    - title: Money is stuck
      do: [settle]
      say: >-
        However long we wait, nothing more happens. The {credit|outbox Q2} is still in the outbox, but Bank C never
        sends it again. A2 should hold {$110|due A2}, and stays at {$100|A2}.
    - title: Where it went wrong
      looksBackAt: 2
      say: >-
        Look back at the loss. Bank C took “sent” to mean “will arrive”. Only Bank B knows what it has applied, and its
        NQ of {0|NQ Q2} says that credit {#1|outbox Q2} never arrived.
    - title: The safeguard, and the same failure
      addsSafeguard: true
      do: [transfer, flow, lose B, deliver A, flow]
      say: >-
        Start again with [resending]: when Bank C hears nothing from a bank, it asks for that bank’s NQ, and sends what
        is missing. As before, the broker’s copy of the credit is {lost|broker Q2}.
    - title: Bank C asks
      do: [timeOut C, flow]
      say: >-
        Bank C has asked for Bank B’s NQ, in small messages that are not drawn. It is {0|NQ Q2}, so credit {#1|outbox
        Q2} is missing. Bank C sends a new copy of the {credit|broker Q2} from its outbox.
    - title: Nothing is lost
      do: [settle]
      say: >-
        Bank B applies the credit. A2 holds {$110|A2}, and NQ is {1|NQ Q2}. Resending makes each message arrive at least
        once, and NQ lets it count at most once. Together that is exactly once.
    - title: Try it yourself
      experiment: { button: Send and lose it, fault: { type: drop, queue: Q2, rate: 1 } }
      say: >-
        The button sends a transfer, and for a moment the broker loses everything in Q2. Try it with resending on, and
        then with it off.

- id: key
  title: The key
  safeguard: key
  steps:
    - title: The naive way, and a crash
      do: [transfer, until C committed, crash C]
      say: >-
        Bank C treats every request as new. It saves this one for {$10|request 1}, with its messages, and {crashes|state
        C} before it can answer. The customer gets {no answer|request 1}, and cannot tell whether it worked.
    - title: The customer tries again
      do: [restart C, settle, transfer, untilAnswered]
      say: >-
        It did work: Bank C restarted, and A1 is down to {$90|A1}. But the customer does not know, and asks again. Bank
        C takes that for a new transfer, and writes debit {#2|outbox Q1} and credit {#2|outbox Q2}.
    - title: The customer pays twice
      do: [settle]
      say: >-
        The customer meant to pay once. A1 should hold {$90|due A1} but holds {$80|A1}, and A2 should hold {$110|due A2}
        but holds {$120|A2}.
    - title: Where it went wrong
      looksBackAt: 2
      say: >-
        Look back at the second request. Bank C could not tell a retry from a new payment. NQ is no help here: debit
        {#2|outbox Q1} has a new number, so Bank A must apply it.
    - title: The safeguard, and the same crash
      addsSafeguard: true
      do: [transfer, until C committed, crash C]
      say: >-
        Start again. The customer gives each payment a name that no other will have, its [key], here {“rent-may”|request
        1}. Bank C saves the key in the same transaction as the transfer, and {crashes|state C} as before.
    - title: The customer pays once
      do: [restart C, settle, transfer, settle]
      say: >-
        The customer asks again with the same key, {“rent-may”|request 2}. Bank C has that key, so this is a
        {repeat|request 2}. It answers that the payment was made, and writes no messages. A1 holds {$90|A1}.
    - title: Try it yourself
      experiment: { button: Send and crash, fault: { type: crash-at, node: C, point: "submit:after-commit" } }
      say: >-
        The button sends a transfer, crashes Bank C before it answers, and asks again. Try it with the key on, and then
        with it off.

- id: holding
  title: Holding accounts
  steps:
    - title: Check the funds first
      do: [transfer holding, flow]
      say: >-
        So far the credit left at once, which is safe only if A1 may be overdrawn. To check first, Bank C notes {$10|A3}
        as requested, not yet paid, in its [holding account] A3. It sends no credit yet, only the message “{debit if
        funded|broker Q1}”.
    - title: Bank A checks
      do: [deliver A, until A committed]
      say: >-
        Bank A would refuse if A1 lacked the money. It has enough, which leaves {$90|A1}. Bank A’s own outbox gets two
        messages: the reply {confirmed|outbox A>C}, and a [receipt], which reports its NQ.
    - title: The money is confirmed
      do: [flow, deliver C, until C committed]
      say: >-
        Bank C counts both in an NQ of its own, and moves the {$10|A4} from A3 to its other holding account, A4. Money
        in A4 has been paid, and is ready to pass on.
    - title: Only now the credit
      do: [settle]
      say: >-
        Bank C empties A4 into a credit, and Bank B applies it. A2 holds {$110|A2}, and was paid only after A1 had paid.
        A3 is back at {$0|A3}, and A4 at {$0|A4}.

- id: atm
  title: A cash machine
  hasAtm: true
  steps:
    - title: Normally it asks first
      do: [withdraw first, settle]
      say: >-
        Someone wants {$150|request 1} from A1 at the cash machine ATM1. It has asked Bank A, in numbered messages
        through Bank C. A1 holds only {$100|A1}, so it is {declined|request 1}.
    - title: Cut off, it decides alone
      do: [cut ATM1, withdraw second, flow]
      say: >-
        Now ATM1 is {cut off|state ATM1} and cannot ask. A broken link is called a partition, and in [partition mode]
        the machine pays up to a set limit anyway. It has paid out {$150|ATM1:cash}, while A1 still holds {$100|A1}. The
        message {paid|outbox ATM1>C} waits in its outbox.
    - title: The bank catches up
      do: [heal ATM1, settle]
      say: >-
        The connection returns, and Bank A applies the withdrawal, once. That overdraws A1, which costs a penalty of
        {$25|A:income} and leaves {−$75|A1}. The machine kept working, and no money went missing.

- id: summary
  title: Summary
  steps:
    - title: Exactly once
      do: [transfer, settle]
      say: >-
        The [outbox] keeps a message through a crash. [Resending] makes sure that it arrives. [NQ] stops a repeated
        message from counting twice, and the [key] does so for a repeated request. No transaction ever spans two banks.
