import os
import sys
from functools import partial

from service import post, repeat, serve

# Bank C


def enqueue(db, key, account, cents, needs_cover=False):
    db.execute("INSERT INTO outbox (key, account, cents, needs_cover) VALUES (%s, %s, %s, %s)", [key, account, cents, needs_cover])


def accept_transfer(db, headers, transfer):
    key, cents, route = headers["Idempotency-Key"], transfer["cents"], transfer["route"]
    with db.transaction():
        added = db.execute(
            "INSERT INTO transfers (key, payer, payee, cents, route) VALUES (%s, %s, %s, %s, %s) ON CONFLICT DO NOTHING",
            [key, transfer["from"], transfer["to"], cents, route],
        )
        if added.rowcount == 1:
            enqueue(db, key, transfer["from"], -cents, route == "holding")
            if route == "direct":
                enqueue(db, key, transfer["to"], cents)
    return 202, {"key": key}


def relay(bank, db):
    rows = db.execute(
        "SELECT id::text, account, cents, needs_cover, key FROM outbox"
        " WHERE confirmed_at IS NULL AND left(account, 1) = %s ORDER BY n LIMIT 50",
        [bank],
    ).fetchall()
    if not rows:
        return
    batch = [dict(zip(("id", "account", "cents", "needs_cover", "key"), row)) for row in rows]
    status, answer = post(os.environ[f"BANK_{bank}_URL"] + "/batches", {"messages": batch})
    if status != 200:
        raise RuntimeError(f"Bank {bank} answered {status}")
    for message in batch:
        confirm(db, message, answer["posted"][message["id"]])


def confirm(db, message, posted):
    key = message["key"]
    with db.transaction():
        payee, cents = db.execute("SELECT payee, cents FROM transfers WHERE key = %s FOR UPDATE", [key]).fetchone()
        marked = db.execute("UPDATE outbox SET confirmed_at = now() WHERE id = %s::uuid AND confirmed_at IS NULL", [message["id"]])
        if marked.rowcount == 0:
            return
        if not posted:
            db.execute("INSERT INTO outcomes (key, status) VALUES (%s, 'refused')", [key])
        elif message["needs_cover"]:
            # The money is on its way in the same transaction, so it never rests in 'holding'.
            enqueue(db, key, payee, cents)
        else:
            (waiting,) = db.execute("SELECT count(*) FROM outbox WHERE key = %s AND confirmed_at IS NULL", [key]).fetchone()
            if waiting == 0:
                db.execute("INSERT INTO outcomes (key, status) VALUES (%s, 'settled')", [key])


# Banks A and B


def apply(db, message):
    seen = db.execute("SELECT posted FROM inbox WHERE id = %s", [message["id"]]).fetchone()
    if seen is not None:
        return seen[0]
    (balance,) = db.execute("SELECT cents FROM accounts WHERE id = %s", [message["account"]]).fetchone()
    posted = not message["needs_cover"] or balance + message["cents"] >= 0
    if posted:
        db.execute("UPDATE accounts SET cents = cents + %s WHERE id = %s", [message["cents"], message["account"]])
        db.execute("INSERT INTO inbox (id, posted) VALUES (%s, %s)", [message["id"], posted])
    return posted


def receive(db, headers, batch):
    with db.transaction():
        db.execute("SELECT pg_advisory_xact_lock(1)")  # One batch at a time.
        verdicts = {message["id"]: apply(db, message) for message in batch["messages"]}
    return 200, {"posted": verdicts}


if sys.argv[1] == "C":
    for name in "AB":
        repeat(partial(relay, name))
    serve({"/transfers": accept_transfer})
else:
    serve({"/batches": receive})
