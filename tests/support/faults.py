"""What must hold when a part of a site is killed under a steady feed.

`site.down(name)` sends SIGKILL, and lets the part come back on leaving. The feed stops as soon as it has, so
that only the site itself can have thought of scoring what was missed.
"""

from contextlib import closing, contextmanager

import psycopg

from tests.support.outside import Feed, inside, signed_in
from tests.support.waiting import wait_until

STALE = "out of date: scoring has stopped"


class Drill:
    def __init__(self, site):
        self.site, self.feed = site, Feed(site, inside(site, "populate"))
        self.physician, self.in_shock = signed_in(site, "physician"), []
        for bed in range(3):
            self.feed.admit(f"MRN-well-{bed}")
        self.admit_in_shock()
        self.wait_until_scored()

    def sql(self, statement):
        with psycopg.connect(self.site.database_url, autocommit=True) as database:
            found = database.execute(statement)
            return found.fetchall() if found.description else None

    def admit_in_shock(self):
        self.in_shock.append(f"MRN-shock-{len(self.in_shock)}")
        self.feed.admit(self.in_shock[-1], in_shock=True)

    @contextmanager
    def down_in_mid_batch(self, name):
        """The kill comes while a worker is about to store a new alert."""
        held_up = "SELECT pid FROM pg_locks WHERE NOT granted AND relation = 'warning_alert'::regclass"
        with closing(psycopg.connect(self.site.database_url)) as holder:
            holder.execute("LOCK TABLE warning_alert IN SHARE MODE")
            self.admit_in_shock()
            wait_until(lambda: self.sql(held_up))
            with self.site.down(name):
                holder.close()
                yield

    def kill_scoring(self):
        with self.feed.flowing(), self.down_in_mid_batch("scoring"):
            self.check_that_data_is_taken_and_shown_as_stale()
        self.wait_until_scored()

    def kill_database(self):
        with self.feed.flowing(), self.down_in_mid_batch("postgres"):
            self.check_that_the_feed_and_the_ward_are_told()
        self.wait_until_scored()

    def check_that_the_feed_and_the_ward_are_told(self):
        refused = len(self.feed.refusals)
        page = self.physician.get("/ward/")
        assert (page.status_code, "Do not rely on icuweb" in page.text) == (503, True)
        wait_until(lambda: len(self.feed.refusals) > refused)

    def check_that_data_is_taken_and_shown_as_stale(self):
        refused = len(self.feed.refusals)
        self.feed.wait_for_more()
        self.feed.wait_for_more()  # A batch that was in hand may have scored the first.
        assert len(self.feed.refusals) == refused
        # In place of waiting two minutes. It touches only the stays that the site has marked.
        self.sql("UPDATE patients_stay SET unscored_since = unscored_since - interval '2 minutes'")
        assert STALE in self.physician.get("/ward/").text

    def wait_until_scored(self):
        def is_scored():
            answer = self.feed.api.get("/api/v1/predictions")
            return answer.ok and all(stay["up_to_date"] for stay in answer.json()["stays"])

        wait_until(is_scored, every=0.3)
        assert STALE not in self.physician.get("/ward/").text
        scored = self.sql(
            "SELECT source_id, observations #> '{heart_rate,value}' "
            "FROM patients_stay JOIN bedside_snapshot ON stay_id = id"
        )
        latest = {stay_id: value for stay_id, _, value in sorted(self.feed.acknowledged)}
        assert dict(scored) == latest

    def check_that_nothing_is_lost_or_doubled(self):
        assert sorted(inside(self.site, "heart_rates")) == sorted(self.feed.acknowledged)
        assert all(status == 503 and "request again" in text for status, text in self.feed.refusals)
        alerts = self.sql(
            "SELECT source_id FROM warning_alert JOIN patients_stay s ON stay_id = s.id ORDER BY 1"
        )
        assert [stay_id for (stay_id,) in alerts] == self.in_shock
        assert len(self.sql("SELECT id FROM accounts_auditevent WHERE action = 'alert.raised'")) == len(
            alerts
        )
