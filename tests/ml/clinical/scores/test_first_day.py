from datetime import UTC, datetime, timedelta

from ml.clinical.scores.first_day import first_day, first_day_totals
from tests.ml.clinical.scores.patients import hourly, records_of
from tests.support.charts import at


def test_the_first_day_ends_with_the_stay_if_that_is_sooner():
    chart = {"platelets": {1: 120, 20: 60, 30: 10}, "urine_output": hourly(50, 12)}
    stays = ({"discharged_at": at(100)}, {}, {"discharged_at": at(12)}, {"present_until": at(12)})
    totals = first_day_totals(records_of(*({**chart, **stay} for stay in stays)))
    assert totals["sofa"].to_list() == [2, 2, 1, 1]
    assert totals["saps2"].to_list() == [4, 4, 0, 0]


def test_a_stay_under_way_is_scored_so_far_unless_its_dates_are_shifted_into_the_future():
    today = datetime.now(UTC)
    stays = ({"admitted_at": today + timedelta(hours=hours)} for hours in (-6, 100_000))
    assert (first_day(records_of(*stays)).seconds_in_icu // 3600).tolist() == [6, 24]
