worker: python3 worker.py
setup: schema.sql
send: python3 send.py
