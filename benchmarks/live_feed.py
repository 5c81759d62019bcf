"""Seconds from sending a measurement until its stay's risks and explanations are stored, under load.

It starts `icuweb serve` on a hospital built by hospital.py and posts ten values for one stay at a time, on a
fixed schedule that does not slow down when the site does. The sender shares the machine with the site.

    uv run python benchmarks/live_feed.py HOME [--seconds 60] [--connections 32]
"""

import argparse
import asyncio
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import cycle
from pathlib import Path
from urllib.parse import urlsplit

import hospital
import numpy as np
import orjson
import psycopg

from icuweb.runtime import postgres

STEADY, BURST = 200, 2000
CONNECTIONS = 32
POLL_SECONDS = 0.05
_BEDS = "SELECT id, source_id FROM patients_stay WHERE discharged_at IS NULL ORDER BY id"
_VALUES = """
    SELECT sum(length("values")) / 8 FROM patients_measurementseries
    JOIN patients_stay ON id = stay_id AND discharged_at IS NULL
"""
_OVERDUE = """
    SELECT FROM bedside_snapshot JOIN patients_stay ON id = stay_id AND discharged_at IS NULL
    WHERE due_at < now() LIMIT 1
"""
_SCORED = "SELECT stay_id, last_reading_at FROM bedside_snapshot WHERE stay_id = ANY(%s) AND NOT failed"


@dataclass
class Request:
    stay: int
    body: bytes
    due: float
    answered: float = np.nan
    scored: float = np.nan


class Feed:
    def __init__(self, address: str, token: str, database: psycopg.Connection, connections: int) -> None:
        self.address, self.token = urlsplit(address), token
        self.database, self.connections = database, connections
        beds = database.execute(_BEDS).fetchall()
        self.beds = cycle(random.Random(0).sample(beds, len(beds)))

    def stored_values(self) -> int:
        return self.database.execute(_VALUES).fetchall()[0][0]

    async def run(self, values_a_second: int, seconds: float) -> list[Request]:
        waiting: asyncio.Queue[Request] = asyncio.Queue()
        requests: list[Request] = []
        gap = len(hospital.MONITOR) / values_a_second
        async with asyncio.TaskGroup() as tasks:
            helpers = [tasks.create_task(self._post(waiting)) for _ in range(self.connections)]
            helpers.append(tasks.create_task(self._watch(requests)))
            start = time.time()
            for number in range(round(seconds / gap)):
                await asyncio.sleep(start + number * gap - time.time())
                requests.append(self._request(start + number * gap))
                waiting.put_nowait(requests[-1])
            await waiting.join()
            while any(np.isnan(request.scored) for request in requests):
                await asyncio.sleep(0.5)
            for helper in helpers:
                helper.cancel()
        return requests

    def _request(self, due: float) -> Request:
        key, stay_id = next(self.beds)
        shared = {"stay_id": stay_id, "time": datetime.fromtimestamp(due, UTC)}
        rows = [
            shared | {"variable": name, "value": round(usual * random.gauss(1, 0.01), 2), "unit": unit}
            for name, (usual, unit) in hospital.MONITOR.items()
        ]
        return Request(key, orjson.dumps({"measurements": rows}), due)

    async def _post(self, waiting: asyncio.Queue[Request]) -> None:
        reader = None
        while request := await waiting.get():
            if reader is None or reader.at_eof():
                reader, writer = await asyncio.open_connection(self.address.hostname, self.address.port)
            head = (
                "POST /api/v1/measurements HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
                f"Authorization: Bearer {self.token}\r\nContent-Length: {len(request.body)}\r\n\r\n"
            )
            writer.write(head.encode() + request.body)
            headers = await reader.readuntil(b"\r\n\r\n")
            answer = await reader.readexactly(int(headers.split(b"Content-Length: ")[1].split()[0]))
            assert orjson.loads(answer).get("stored") == len(hospital.MONITOR), answer
            request.answered = time.time()
            waiting.task_done()

    async def _watch(self, requests: list[Request]) -> None:
        """A snapshot is committed with the stay's predictions, and says which reading they have seen."""
        seen, unscored = 0, []
        while True:
            await asyncio.sleep(POLL_SECONDS * (1 + len(unscored) / 100))
            unscored += requests[seen:]
            seen = len(requests)
            stays = list({request.stay for request in unscored})
            latest = dict((await asyncio.to_thread(self.database.execute, _SCORED, [stays])).fetchall())
            now = time.time()
            for request in unscored:
                # Stored times are whole seconds, and a bed's requests are five or more apart.
                if (reading := latest.get(request.stay)) and reading.timestamp() > request.due - 2:
                    request.scored = now
            unscored = [request for request in unscored if np.isnan(request.scored)]


def measure(feed: Feed, rate: int, seconds: float) -> None:
    before = feed.stored_values()
    requests = asyncio.run(feed.run(rate, seconds))
    lost = before + len(requests) * len(hospital.MONITOR) - feed.stored_values()
    due, answered, scored = np.array([(one.due, one.answered, one.scored) for one in requests]).T
    print(
        f"{rate:,} values a second for {seconds:g} s: {lost} lost, clear {scored.max() - due[-1]:.1f} s after"
    )
    for name, times in (("answered", answered), ("scored", scored)):
        median, p95, most = np.quantile(times - due, [0.5, 0.95, 1])
        print(f"  {name:9} median {median:.2f} s, p95 {p95:.2f} s, slowest {most:.2f} s", flush=True)


@contextmanager
def feed_of(home: Path, address: str, connections: int = CONNECTIONS) -> Iterator[Feed]:
    sockets = str(postgres.socket_folder(home.resolve()))
    with psycopg.connect(
        host=sockets, user=postgres.ROLE, dbname=postgres.DATABASE, autocommit=True
    ) as database:
        feed = Feed(address, hospital.access(home)["token"], database, connections)
        while database.execute(_OVERDUE).rowcount:  # A hospital that has stood idle is first rescored.
            time.sleep(1)
        asyncio.run(feed.run(STEADY, 10))  # Loads the code in every process.
        yield feed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home", type=Path)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--connections", type=int, default=CONNECTIONS)
    arguments = parser.parse_args()
    with (
        hospital.serving(arguments.home) as address,
        feed_of(arguments.home, address, arguments.connections) as feed,
    ):
        for rate in (STEADY, BURST):
            measure(feed, rate, arguments.seconds)


if __name__ == "__main__":
    main()
