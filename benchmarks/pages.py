"""Pages at p95 with 20 signed-in users, over HTTP against `icuweb serve` on the synthetic hospital.

First every page that a role's links lead to, and each reading route of the API, is timed alone. Then 20 users
work at once: 16 physicians with one unit, two with every unit, an administrator and one of the data staff.
Each opens a page, thinks for 3 s on average (exponentially), and opens another. Every physician also leaves
a ward board open, which refreshes every 5 s. They do so twice: with the feed silent, and under
live_feed.py's steady load. The workers run throughout. Static files are not fetched.

    uv run python benchmarks/pages.py HOME [--seconds N] [--think SECONDS]
"""

import argparse
import html
import json
import os
import random
import re
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import hospital
import live_feed
import numpy as np

TARGET_MS = 150
REFRESH_SECONDS = 5
TIMES_ALONE = 3
USERS = (
    *(f"physician-{number}" for number in range(1, 17)),
    *("physician-all", "physician-all", "administrator-all", "data_staff-all"),
)
# Three in four of a physician's clicks are on these. The rest are spread over every other page.
DAILY = ("/round/", "/round/…/", "/ward/", "/ward/…/", "/ward/…/course/", "/alerts/")
SORTED_BOARDS = [f"/ward/?sort=-{column}" for column in ("hospital", "sofa", "lactate", "support")]
REFRESH = {"HX-Request": "true"}

Timings = dict[str, list[float]]


def shape(path: str) -> str:
    return re.sub(r"[0-9a-f]{8}-[0-9a-f-]{27}", "…", path)


class Visitor:
    def __init__(self, address: str, kind: str, headers: dict[str, str] | None = None) -> None:
        self.address, self.kind, self.headers = address.rstrip("/"), kind, headers or {}
        self.opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())
        # The addresses seen so far, by their shape.
        self.known: dict[str, list[str]] = {}

    def read(self, path: str, headers: dict[str, str] | None = None, data: bytes | None = None) -> str:
        request = Request(self.address + path, data, self.headers | (headers or {}))
        with self.opener.open(request, timeout=60) as response:
            return str(response.read().decode(errors="replace"))

    def time(self, path: str, timings: Timings, headers: dict[str, str] | None = None) -> None:
        start = time.perf_counter()
        self.read(path, headers)
        name = f"{self.kind:<15} {shape(path)}{' refreshing' if headers else ''}"
        timings[name].append(1000 * (time.perf_counter() - start))

    def sign_in(self, username: str, password: str) -> None:
        token = re.findall(r'name="csrfmiddlewaretoken" value="(\w+)"', self.read("/sign-in/"))[0]
        form = {"username": username, "password": password, "csrfmiddlewaretoken": token}
        landing = self.read("/sign-in/", data=urlencode(form).encode())
        assert "Sign out" in landing, f"{username} could not sign in."
        self.learn(landing)

    def learn(self, page: str) -> None:
        for link in map(html.unescape, re.findall(r'(?:href|hx-get)="(/(?!static/)[^"#?]*)', page)):
            if link not in self.known.setdefault(shape(link), []):
                self.known[shape(link)].append(link)

    def explore(self) -> None:
        explored: set[str] = set()
        while new := [name for name in self.known if name not in explored]:
            explored.update(new)
            for name in new:
                self.learn(self.read(self.known[name][0]))
        if "/ward/" in self.known:
            self.known |= {path: [path] for path in SORTED_BOARDS}

    def follow(self, guide: "Visitor") -> None:
        """Learn the pages of another physician, with this one's own patients."""
        self.learn(self.read("/ward/"))
        stays = [path.split("/")[2] for path in self.known["/ward/…/"]]
        for name, paths in guide.known.items():
            if name.startswith(("/ward/…", "/round/…", "/patients/…")):
                self.known[name] = [name.replace("…", stay) for stay in stays]
            elif "…" not in name or name.startswith(("/models/", "/tables/")):
                self.known[name] = paths

    def work(self, seed: int, until: float, think: float, timings: Timings) -> None:
        chance = random.Random(seed)
        while (pause := chance.expovariate(1 / think)) + time.monotonic() < until:
            time.sleep(pause)
            names = DAILY if DAILY[0] in self.known and chance.random() < 0.75 else list(self.known)
            self.time(chance.choice(self.known[chance.choice(names)]), timings)

    def keep_board_open(self, seed: int, until: float, timings: Timings) -> None:
        time.sleep(random.Random(seed).uniform(0, REFRESH_SECONDS))
        while "/ward/" in self.known and time.monotonic() < until:
            self.time("/ward/", timings, REFRESH)
            time.sleep(REFRESH_SECONDS)


def signed_in(address: str, password: str) -> list[Visitor]:
    def one(username: str) -> Visitor:
        visitor = Visitor(address, re.sub(r"-\d+", "", username))
        visitor.sign_in(username, password)
        return visitor

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(one, USERS))


def api_reader(address: str, token: str) -> Visitor:
    reader = Visitor(address, "token", {"Authorization": f"Bearer {token}"})
    stay = json.loads(reader.read("/api/v1/predictions"))["stays"][0]["stay"]
    routes = ("variables", "units", "predictions", f"stays/{stay}/predictions", "openapi.json")
    reader.known = {route: [f"/api/v1/{route}"] for route in routes}
    return reader


def all_at_work(users: list[Visitor], seconds: float, think: float) -> Timings:
    timings: Timings = defaultdict(list)
    until = time.monotonic() + seconds
    with ThreadPoolExecutor(2 * len(users)) as pool:
        jobs = [pool.submit(user.work, n, until, think, timings) for n, user in enumerate(users)]
        jobs += [pool.submit(user.keep_board_open, n, until, timings) for n, user in enumerate(users)]
    for job in jobs:
        job.result()
    return timings


def report(alone: Timings, together: Timings, seconds: float) -> None:
    print(f"{'milliseconds':<56}{'alone':>7}{'visits':>8}{'p50':>6}{'p95':>6}")
    for name in sorted(alone | together):
        single = f"{np.median(alone[name]):.0f}" if name in alone else ""
        busy = together.get(name)
        figures = "{:>8}{:>6.0f}{:>6.0f}".format(len(busy), *np.percentile(busy, [50, 95])) if busy else ""
        print(f"{name:<56}{single:>7}{figures}")
    summarise(together, seconds)


def summarise(together: Timings, seconds: float) -> None:
    everything = np.concatenate(list(together.values()))
    median, high, highest = np.percentile(everything, [50, 95, 99])
    print(f"\n{len(everything):,} pages, {len(everything) / seconds:.1f} a second, on {os.cpu_count()} cores")
    print(
        f"p50 {median:.0f} ms, p95 {high:.0f} ms, p99 {highest:.0f} ms; the target is p95 under {TARGET_MS}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home", type=Path, help="made by hospital.py, then wear.py")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--think", type=float, default=3)
    arguments = parser.parse_args()
    access = hospital.access(arguments.home)
    alone: Timings = defaultdict(list)

    with hospital.serving(arguments.home) as address, live_feed.feed_of(arguments.home, address) as feed:
        users = signed_in(address, access["password"])
        guides = {user.kind: user for user in users}
        for user in guides.values():
            user.explore()
        for user in users:
            if user is not guides[user.kind]:
                user.follow(guides[user.kind])
        for user in (*guides.values(), api_reader(address, access["token"])):
            for paths in list(user.known.values()) * TIMES_ALONE:
                user.time(paths[0], alone)

        report(alone, all_at_work(users, arguments.seconds, arguments.think), arguments.seconds)
        print("\nWith the feed running")
        with ThreadPoolExecutor(1) as pool:
            working = pool.submit(all_at_work, users, arguments.seconds, arguments.think)
            live_feed.measure(feed, live_feed.STEADY, arguments.seconds)
        summarise(working.result(), arguments.seconds)


if __name__ == "__main__":
    main()
