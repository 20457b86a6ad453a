from service import serve


def receive(db, headers, message):
    (nq,) = db.execute("SELECT nq FROM queues WHERE name = %s", [message["queue"]]).fetchone()
    if message["seq"] == nq:
        return 200, {"nq": nq}

    (cents,) = db.execute("SELECT cents FROM accounts WHERE id = %s", [message["account"]]).fetchone()
    db.execute("UPDATE accounts SET cents = %s WHERE id = %s", [cents + message["cents"], message["account"]])
    db.execute("UPDATE queues SET nq = %s WHERE name = %s", [message["seq"], message["queue"]])
    return 200, {"nq": message["seq"]}


serve({"/messages": receive})
