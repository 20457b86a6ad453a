"""Python loads this file into a worker, through PYTHONPATH, so that the tester can fast-forward the worker's clock.

A thread that waits cannot be woken from outside, so each wait is made in short slices, between which the thread looks at
the clock. `process-clocks.ts` describes the messages.
"""

import _thread
import contextlib
import ctypes
import datetime
import gc
import importlib.machinery
import importlib.util
import json
import os
import select
import selectors
import socket
import sys
import threading
import time

# These libraries keep their timers in C, where this file cannot reach them.
OWN_TIMERS = ("uvloop", "gevent", "eventlet")

real_monotonic, real_time, real_sleep, real_select = time.monotonic, time.time, time.sleep, select.select
monotonic_ahead = date_ahead = 0.0
last_skip_at = -1.0
# The deadline and the whole length of the wait that each thread is in.
waits = {}


def monotonic():
    return real_monotonic() + monotonic_ahead


def in_slices(wait, timeout, has_happened=bool):
    """Calls `wait` with short time-outs, until its event has happened or the clock says that `timeout` is over."""
    if timeout is None or timeout <= 0:
        return wait(timeout)
    deadline = monotonic() + timeout
    waits[_thread.get_ident()] = (deadline, timeout)
    try:
        while True:
            is_fast_forwarding = real_monotonic() - last_skip_at < 0.2
            result = wait(max(0, min(deadline - monotonic(), 0.001 if is_fast_forwarding else 0.05)))
            if has_happened(result) or monotonic() >= deadline:
                return result
    finally:
        waits.pop(_thread.get_ident(), None)


class Unbound:
    """A function that, like a built-in one, does not become a method when a class holds it."""

    def __init__(self, function):
        self.function = function

    def __call__(self, *args):
        return self.function(*args)


class WaiterLock:
    """The lock on which `Condition.wait` sleeps, and so `Event.wait`, `Queue.get` and `Timer` too."""

    def __init__(self):
        self.lock = _thread.allocate_lock()
        self.release = self.lock.release

    def acquire(self, blocking=True, timeout=-1):
        return in_slices(lambda seconds: self.lock.acquire(blocking, seconds), timeout)


def replace_waits_and_clocks():
    time.monotonic = threading._time = Unbound(monotonic)
    time.time = Unbound(lambda: real_time() + date_ahead)
    time.sleep = Unbound(lambda seconds: in_slices(real_sleep, seconds))
    select.select = Unbound(lambda r, w, x, timeout=None: in_slices(lambda s: real_select(r, w, x, s), timeout, any))
    threading._allocate_lock = WaiterLock
    # The event loop of asyncio waits here.
    poll = selectors.DefaultSelector.select
    selectors.DefaultSelector.select = lambda self, timeout=None: in_slices(lambda s: poll(self, s), timeout)

    # The class is written in C and refuses assignments, and a subclass would confuse the database drivers.
    (methods,) = gc.get_referents(vars(datetime.datetime))
    methods["now"] = classmethod(lambda cls, tz=None: cls.fromtimestamp(time.time(), tz))
    methods["utcnow"] = classmethod(lambda cls: cls.now(datetime.timezone.utc).replace(tzinfo=None))
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(datetime.datetime))


def skip(by, long):
    """Skips this many seconds. Gives the milliseconds that are left of each wait that is longer than `long`."""
    global monotonic_ahead, last_skip_at
    monotonic_ahead += by
    last_skip_at = real_monotonic()
    now = monotonic()
    while any(deadline <= now for deadline, _ in list(waits.values())):
        real_sleep(0.0005)
    return [(deadline - now) * 1000 for deadline, length in list(waits.values()) if length > long]


def answer_tester():
    global date_ahead
    with contextlib.suppress(OSError), socket.socket() as tester, tester.makefile("rw") as lines:
        tester.connect(("127.0.0.1", int(os.environ["QUEUEBANK_CLOCK_PORT"])))
        print(os.getpid(), file=lines, flush=True)
        for message in map(json.loads, lines):
            if any(name in sys.modules for name in OWN_TIMERS):
                return
            date_ahead = message["dateAheadMs"] / 1000
            print(json.dumps(skip(message["byMs"] / 1000, message["longMs"] / 1000)), file=lines, flush=True)


def start():
    waits.clear()
    _thread.start_new_thread(answer_tester, ())


def load_hidden_sitecustomize():
    """Python loads only the first file of this name, and the worker may rely on its own."""
    others = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


load_hidden_sitecustomize()
replace_waits_and_clocks()
start()
# A child of `fork` has none of its parent's other threads.
os.register_at_fork(after_in_child=start)
