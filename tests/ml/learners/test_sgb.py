from ml.learners.method import Settings
from ml.models.training import examples_for, fit_model
from ml.outcomes.registry import OUTCOMES
from tests.support.charts import at, reading, records, stay


def test_the_recipe_is_1150_trees_of_up_to_9_splits_on_five_summaries():
    stays = [stay(str(n), discharged_at=at(30), hospital_death=n * 7 % 11 < 4) for n in range(200)]
    rates = [reading("heart_rate", 60 + n * hour % 71, hour, str(n)) for n in range(200) for hour in (1, 2)]
    settings = Settings("sgb")
    model = fit_model(
        examples_for(OUTCOMES["hospital-death-24h"], [records(stays, rates)], settings), settings
    )

    summaries = {feature.statistic for feature in model.features if feature.variable == "heart_rate"}
    assert summaries == {"mean", "min", "max", "variance", "range"}
    leaves = [tree.count("leaf") for tree in model.scorer.booster.get_dump()]
    assert (len(leaves), max(leaves)) == (1150, 10)
