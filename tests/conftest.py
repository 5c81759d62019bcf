"""Every run gets a home folder of its own, so it cannot touch an installation or another run."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import Phase
from hypothesis import settings as hypothesis_settings

from icuweb.runtime import set_up_django

OPEN_DATA = Path(os.environ.get("ICUWEB_OPEN_DATA") or Path(__file__).resolve().parents[2] / "shared/data")

pytest.register_assert_rewrite("tests.support.faults", "tests.support.outside")
pytest_plugins = [
    "tests.support.accounts",
    "tests.support.browser",
    "tests.support.database",
    "tests.support.processes",
    "tests.support.ward",
    "tests.support.whole_site",
]

hypothesis_settings.register_profile(
    "icuweb",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    phases=[Phase.explicit, Phase.generate],
)
hypothesis_settings.load_profile("icuweb")


def pytest_configure(config):
    for name in list(os.environ):
        if name == "DATABASE_URL" or (name.startswith("ICUWEB_") and name != "ICUWEB_OPEN_DATA"):
            del os.environ[name]
    home = os.environ["ICUWEB_HOME"] = tempfile.mkdtemp(prefix="icuweb-tests-")
    config.add_cleanup(lambda: shutil.rmtree(home))
    set_up_django()
    # A parallel worker that inherited this would load the settings before choosing its own home.
    del os.environ["DJANGO_SETTINGS_MODULE"]

    from django.conf import settings

    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


@pytest.fixture(scope="session")
def open_data():
    """The folder of public ICU datasets."""
    if not OPEN_DATA.is_dir():
        pytest.skip("The open datasets are absent; point ICUWEB_OPEN_DATA at them.")
    return OPEN_DATA
