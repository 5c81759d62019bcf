import polars as pl

from ml.spreadsheets import inert


def test_formulas_become_text_and_the_rest_is_untouched():
    cells = ["=1+1", " @SUM(A1)", "-2+3", "+A1", "-17.8", "a=b", None]
    safe = ["'=1+1", "' @SUM(A1)", "'-2+3", "'+A1", "-17.8", "a=b", None]
    assert inert(pl.DataFrame({"text": cells}))["text"].to_list() == safe
