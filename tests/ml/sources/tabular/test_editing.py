import pytest

from ml.errors import InputError
from ml.sources.tabular.editing import Change, changed
from ml.sources.tabular.recognition import suggest_mapping
from tests.support.tables import ONE_STAY, as_files, long_table, read, utc


def read_after(changes, *contents):
    """The changes apply to the last table."""
    suggestion = suggest_mapping(as_files(*contents))
    mapping = suggestion.mapping
    for change in changes:
        mapping = changed(mapping, suggestion.samples, len(contents) - 1, Change(*change))
    return read(*contents, mapping=mapping.document())


def test_a_table_in_another_language_is_mapped_by_choices_alone():
    table = "Fall;Tag;Uhr;Messung;Wert\n1;01.03.2024;09:00;Kreatinin;88,4\n1;01.03.2024;09:00;Beatmung;ja\n"
    changes = [
        ("layout", "long"),
        ("column", "field:stay_id", "Fall"),
        ("column", "field:time", "Tag"),
        ("column", "clock:time", "Uhr"),
        ("column", "field:variable", "Messung"),
        ("column", "field:value", "Wert"),
        ("name", "variable:creatinine", "Kreatinin"),
        ("unit", "µmol/L", "Kreatinin"),
        ("name", "variable:ventilated", "Beatmung"),
        ("word", "1", "Beatmung", "ja"),
    ]
    result = read_after(changes, ONE_STAY, table)
    assert (result.values("creatinine"), result.values("ventilated")) == ([1], [1])
    assert result.values("creatinine", "time") == [utc(2024, 3, 1, 9)]


def test_a_name_that_the_catalogue_knows_can_be_left_out():
    assert read_after([("name", "", "PT")], ONE_STAY, long_table("PT,12,")).ledger.unmapped == {"PT": 1}


def test_categories_filter_and_translations():
    table = "id,sex,ward type,site\n1,2,a,x\n2,1,b,x\n3,1,b,y\n"
    changes = [
        ("field_word", "F", "sex", "2"),
        ("field_word", "?", "sex", "1"),
        ("column", "categories", "ward type"),
        ("known_at", "0", "ward type"),
        ("filter_column", "site"),
    ]
    result = read_after(changes, table)
    assert (result.stays("sex"), result.values("site:ward type=b")) == (["F", None], [0, 1])


def test_a_survival_time_needs_the_column_that_says_who_died():
    table, changes = (
        "id,age,t,event\n1,70,30,1\n2,60,400,0\n",
        [("column", "survival", "t"), ("counts", "days", "died_at")],
    )
    with pytest.raises(InputError, match="only for those who died"):
        read_after(changes, table)
    result = read_after([*changes, ("died_if", "event", "died_at")], table)
    assert (result.stays("died_at"), result.stays("followed_until")[1]) == (
        [utc(2000, 1, 31), None],
        utc(2001, 2, 4),
    )


@pytest.mark.parametrize(
    "change",
    [
        ("layout", "tall"),
        ("hour", "soon"),
        ("unit", "kg", "hr"),
        ("column", "variable:x", "hr"),
        ("counts", "days", "x"),
    ],
)
def test_an_impossible_change_is_refused(change):
    with pytest.raises(InputError):
        read_after([change], "id,age,hr\n1,70,80\n")
