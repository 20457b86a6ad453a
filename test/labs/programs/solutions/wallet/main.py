# Locks the wallet first, and stores the key last. A clash of keys is an error, and the caller asks again.
from service import serve


def add_entry(db, headers, body):
    key, wallet, cents = headers["Idempotency-Key"], body["wallet"], body["cents"]
    with db.transaction():
        (balance,) = db.execute("SELECT cents FROM wallets WHERE id = %s FOR UPDATE", [wallet]).fetchone()
        first = db.execute("SELECT wallet, cents, status, balance FROM keys WHERE key = %s", [key]).fetchone()
        if first:
            return (first[2], {"balance": first[3]}) if first[:2] == (wallet, cents) else (422, {})
        status = 201 if balance + cents >= 0 else 402
        if status == 201:
            balance += cents
            db.execute("UPDATE wallets SET cents = %s WHERE id = %s", [balance, wallet])
        db.execute("INSERT INTO keys VALUES (%s, %s, %s, %s, %s)", [key, wallet, cents, status, balance])
    return status, {"balance": balance}


serve({"/entries": add_entry})
