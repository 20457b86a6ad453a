from service import serve


def add_entry(db, headers, body):
    key, wallet, cents = headers["Idempotency-Key"], body["wallet"], body["cents"]
    with db.transaction():
        claim = db.execute(
            "INSERT INTO requests (key, wallet, cents) VALUES (%s, %s, %s) ON CONFLICT DO NOTHING", [key, wallet, cents]
        )
        if claim.rowcount == 0:
            first = db.execute("SELECT wallet, cents, status, balance FROM requests WHERE key = %s", [key]).fetchone()
            if (first[0], first[1]) != (wallet, cents):
                return 422, {"error": "this key names another request"}
            return first[2], {"balance": first[3]}

        status = 201
        row = db.execute(
            "UPDATE wallets SET cents = cents + %s WHERE id = %s AND cents + %s >= 0 RETURNING cents", [cents, wallet, cents]
        ).fetchone()
        if row is None:
            status = 402
            row = db.execute("SELECT cents FROM wallets WHERE id = %s", [wallet]).fetchone()
        db.execute("UPDATE requests SET status = %s, balance = %s WHERE key = %s", [status, row[0], key])
    return status, {"balance": row[0]}


serve({"/entries": add_entry})
