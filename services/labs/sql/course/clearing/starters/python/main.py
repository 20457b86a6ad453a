import os
import sys

from service import post, serve

# Bank C


def accept_transfer(db, headers, transfer):
    send({"account": transfer["from"], "cents": -transfer["cents"]})
    send({"account": transfer["to"], "cents": transfer["cents"]})
    sql = "INSERT INTO outcomes (key, status) VALUES (%s, 'settled') ON CONFLICT DO NOTHING"
    db.execute(sql, [headers["Idempotency-Key"]])
    return 202, {}


def send(message):
    bank = message["account"][0]
    status, _ = post(os.environ[f"BANK_{bank}_URL"] + "/messages", message)
    if status != 200:
        raise RuntimeError(f"Bank {bank} answered {status}")


# Banks A and B


def receive(db, headers, message):
    db.execute("UPDATE accounts SET cents = cents + %s WHERE id = %s", [message["cents"], message["account"]])
    return 200, {}


if sys.argv[1] == "C":
    serve({"/transfers": accept_transfer})
else:
    serve({"/messages": receive})
