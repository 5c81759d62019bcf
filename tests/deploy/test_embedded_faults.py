"""`icuweb serve`, whose broker is its database."""

import os
import signal
from contextlib import contextmanager

from psycopg.conninfo import make_conninfo

from icuweb.runtime import postgres
from tests.support.faults import Drill
from tests.support.processes import kill_with_children
from tests.support.waiting import wait_until


class Embedded:
    certificate = True

    def __init__(self, running, home):
        self.running, self.home, self.address = running, home, running.address
        self.database_url = make_conninfo(
            host=str(postgres.socket_folder(home)),
            port=postgres.PORT,
            user=postgres.ROLE,
            dbname=postgres.DATABASE,
        )

    def environment(self):
        return os.environ | {"ICUWEB_HOME": str(self.home)}

    @contextmanager
    def down(self, name):
        """`serve` is paused meanwhile, or it would mend the fault before anyone could look."""
        victims = set(self.running.children_called(name))
        self.running.process.send_signal(signal.SIGSTOP)
        try:
            if name == "postgres":
                kill_with_children(postgres.Server(self.home).process().pid)
            else:
                for child in victims:
                    child.kill()  # The web server's own children are left for `serve` to deal with.
            yield
        finally:
            self.running.process.send_signal(signal.SIGCONT)
        # A killed web server's orphans answer for a moment, so answers do not show that it is back.
        wait_until(lambda: len(set(self.running.children_called(name)) - victims) >= len(victims))


def test_each_part_is_killed_in_turn_under_a_steady_feed(start_site, monkeypatch):
    monkeypatch.setenv("ICUWEB_WEB_PROCESSES", "1")
    monkeypatch.setenv("ICUWEB_SCORING_WORKERS", "2")
    site = Embedded(start_site("serve"), start_site.home)
    drill = Drill(site)
    assert len(site.running.children_called("scoring")) == 2

    drill.kill_scoring()
    with drill.feed.flowing(), drill.down_in_mid_batch("icuweb.runtime.web"):
        pass  # No one is turned away: `serve` holds the socket, and they wait on it.
    drill.wait_until_scored()
    drill.kill_database()
    drill.check_that_nothing_is_lost_or_doubled()
