"""An HTTP wallet on the driver that its argument names. BUG commits the mark apart."""

import asyncio
import json
import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

URL, BUG = os.environ["DATABASE_URL"], "BUG" in os.environ
MARK = "INSERT INTO payments (id) VALUES (%s) ON CONFLICT DO NOTHING"
DEBIT = "UPDATE wallets SET cents = cents - %s"
driver = __import__(sys.argv[1])


def pay(id, cents):
    db = driver.connect(URL)
    try:
        cursor = db.cursor()
        cursor.execute(MARK, [id])
        if BUG:
            db.commit()
        if cursor.rowcount:
            cursor.execute(DEBIT, [cents])
        db.commit()
    finally:
        db.close()


async def pay_with_asyncpg(id, cents):
    db = await driver.connect(URL)
    try:
        is_new = BUG and await db.execute(MARK % "$1", id) == "INSERT 0 1"
        async with db.transaction():
            if is_new or await db.execute(MARK % "$1", id) == "INSERT 0 1":
                await db.execute(DEBIT % "$1", cents)
    finally:
        db.terminate()


class Wallet(BaseHTTPRequestHandler):
    def do_POST(self):
        payment = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if driver.__name__ == "asyncpg":
            asyncio.run(pay_with_asyncpg(**payment))
        else:
            pay(**payment)
        self.send_response(200)
        self.end_headers()


ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Wallet).serve_forever()
