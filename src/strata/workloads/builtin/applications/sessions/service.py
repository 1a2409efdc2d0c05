"""service.py DATABASE SESSIONS REQUESTS SEED: each request uses a session and looks up a row."""

import random
import sqlite3
import sys
import time

database = sqlite3.connect(sys.argv[1])
count, requests, seed = map(int, sys.argv[2:])
draws = random.Random(seed)
(rows,) = database.execute("SELECT max(id) FROM t").fetchone()
sessions = [{"id": number, "token": draws.randbytes(300).hex()} for number in range(count)]


def popular(among: int) -> int:
    """An eighth of them get half of the use."""
    return int(draws.random() ** 3 * among)


def serve() -> int:
    """Returns the microseconds that it took."""
    start = time.monotonic_ns()
    session = sessions[popular(count)]
    (value,) = database.execute("SELECT v FROM t WHERE id = ?", (1 + popular(rows),)).fetchone()
    session["last"] = len(str(session["token"])) + len(value)
    return (time.monotonic_ns() - start) // 1000


for _ in range(requests // 2):
    serve()
print("warm", flush=True)
sys.stdin.readline()
times = [serve() for _ in range(requests)]
print(*times, sep="\n", flush=True)
