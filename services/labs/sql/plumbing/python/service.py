"""HTTP and connections. Read it once; you need not change it."""
import json
import os
import threading
import time
import traceback
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from urllib.parse import urlsplit

import psycopg


def connect():
    """Each statement commits by itself, unless it is inside `with db.transaction():` or you have sent BEGIN."""
    return psycopg.connect(os.environ["DATABASE_URL"], autocommit=True)


def serve(handlers):
    """Answers POSTs, several at once, each with a connection of its own. An error becomes a 500.

    A handler takes (db, headers, body) and returns (status, body).
    """

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            status, answer = 404, {"error": "no such path"}
            try:
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if self.path in handlers:
                    db = connect()
                    try:
                        status, answer = handlers[self.path](db, self.headers, body)
                    finally:
                        db.close()  # This rolls back whatever is still open.
                text = json.dumps(answer).encode()
            except Exception as error:
                traceback.print_exc()
                status, text = 500, json.dumps({"error": repr(error)}).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            self.wfile.write(text)

        def log_message(self, *_):
            pass

    class Server(ThreadingTCPServer):
        allow_reuse_address = daemon_threads = True

    Server(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()


def post(url, body):
    """Returns (status, body). Raises if no answer comes; the other side may have acted all the same."""
    address = urlsplit(url)
    connection = HTTPConnection(address.netloc)
    try:
        connection.request("POST", address.path, json.dumps(body), {"Content-Type": "application/json"})
        response = connection.getresponse()
        return response.status, json.loads(response.read())
    finally:
        connection.close()


def repeat(work):
    """Runs work(db) in the background for ever, with a pause of 0.1 s. After an error it gets a new connection."""

    def loop():
        while True:
            try:
                with connect() as db:
                    while True:
                        work(db)
                        time.sleep(0.1)
            except Exception as error:
                print(repr(error))
            time.sleep(0.1)

    threading.Thread(target=loop, daemon=True).start()
