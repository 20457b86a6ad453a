import json
import os
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

import psycopg


def sell(db, order):
    db.execute("INSERT INTO tickets VALUES (%s)", [order["id"]])
    db.execute("UPDATE stock SET seats = seats - 1")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        order = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as db:
            sell(db, order)
        self.send_response(204)
        self.end_headers()


ThreadingTCPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
