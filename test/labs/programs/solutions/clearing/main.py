# No order at all: a message has an id, and a bank keeps every id. The relay holds its message's lock while it sends.
import os
import sys

from service import post, repeat, serve


def enqueue(db, key, account, cents, guarded=False):
    sql = "INSERT INTO outbox (bank, key, account, cents, guarded) VALUES (%s, %s, %s, %s, %s)"
    db.execute(sql, [account[0], key, account, cents, guarded])


def accept_transfer(db, headers, transfer):
    key, cents = headers["Idempotency-Key"], transfer["cents"]
    with db.transaction():
        claim = db.execute("INSERT INTO transfers VALUES (%s, %s, %s) ON CONFLICT DO NOTHING", [key, transfer["to"], cents])
        if claim.rowcount == 1:
            enqueue(db, key, transfer["from"], -cents, transfer["route"] == "holding")
    return 202, {}


def relay(db, bank):
    with db.transaction():
        sql = "SELECT seq, key, account, cents, guarded FROM outbox WHERE bank = %s LIMIT 1 FOR UPDATE SKIP LOCKED"
        row = db.execute(sql, [bank]).fetchone()
        if not row:
            return
        seq, key, account, cents, guarded = row
        message = {"seq": seq, "account": account, "cents": cents, "guarded": guarded}
        status, answer = post(os.environ[f"BANK_{bank}_URL"] + "/messages", message)
        if status != 200:
            return
        db.execute("DELETE FROM outbox WHERE seq = %s", [seq])
        if cents < 0 and answer["posted"]:
            (payee,) = db.execute("SELECT payee FROM transfers WHERE key = %s", [key]).fetchone()
            enqueue(db, key, payee, -cents)
        else:
            db.execute("INSERT INTO outcomes VALUES (%s, %s)", [key, "settled" if answer["posted"] else "refused"])


def receive(db, headers, message):
    with db.transaction():
        if db.execute("INSERT INTO verdicts VALUES (%(seq)s, true) ON CONFLICT DO NOTHING", message).rowcount == 1:
            sql = "UPDATE accounts SET cents = cents + %(cents)s WHERE id = %(account)s AND (NOT %(guarded)s OR cents + %(cents)s >= 0)"
            if db.execute(sql, message).rowcount == 0:
                db.execute("UPDATE verdicts SET posted = false WHERE seq = %(seq)s", message)
        (posted,) = db.execute("SELECT posted FROM verdicts WHERE seq = %(seq)s", message).fetchone()
    return 200, {"posted": posted}


if sys.argv[1] == "C":
    for name in "AB":
        repeat(lambda db, bank=name: relay(db, bank))
    serve({"/transfers": accept_transfer})
else:
    serve({"/messages": receive})
