from service import serve


def add_entry(db, headers, body):
    key = headers["Idempotency-Key"]
    print("entry", key, body)

    (cents,) = db.execute("SELECT cents FROM wallets WHERE id = %s", [body["wallet"]]).fetchone()
    balance = cents + body["cents"]
    if balance < 0:
        return 402, {"balance": cents}
    db.execute("UPDATE wallets SET cents = %s WHERE id = %s", [balance, body["wallet"]])
    return 201, {"balance": balance}


serve({"/entries": add_entry})
