import subprocess
import sys

import pytest

from tests.support.processes import ICUWEB

HEAVY = {"celery", "django", "numpy", "polars", "psycopg", "sklearn", "xgboost"}


def modules_after(code):
    script = f"import sys; {code}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_printing_the_help_imports_nothing_heavy():
    assert not HEAVY & modules_after("from icuweb import cli; cli.build_parser().format_help()")


def test_the_web_process_imports_no_learning_library():
    modules = modules_after("import icuweb.wsgi, icuweb.urls")
    assert not {"scipy", "shap", "sklearn", "xgboost"} & modules


@pytest.mark.parametrize(
    ("environment", "cause"),
    [
        ({"ICUWEB_TIME_ZONE": "Mars/Olympus"}, "ICUWEB_TIME_ZONE"),
        ({"ICUWEB_HOME": __file__}, "File exists"),
        ({"DATABASE_URL": "postgres://nobody@//no/such/folder/none"}, "DATABASE_URL"),
    ],
)
def test_a_bad_setting_is_one_line(run_icuweb, environment, cause):
    result = run_icuweb("user", "list", check=False, **environment)
    [line] = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in line


def test_a_reader_that_leaves_early_causes_no_complaint(transactional_db):
    with subprocess.Popen(
        [*ICUWEB, "user", "list"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141
