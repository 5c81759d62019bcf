import json
import re
import tomllib
from fnmatch import fnmatch

import pytest

from tests.support.stack import ROOT, compose_config, filled_in


def test_every_container_is_confined_and_checked_and_only_the_proxy_is_published(tmp_path):
    config = compose_config(tmp_path, filled_in(tmp_path))
    assert (config.returncode, config.stderr) == (0, "")
    services = json.loads(config.stdout)["services"]
    for name, service in services.items():
        assert service["user"].partition(":")[0] not in ("0", "root"), name
        assert (service["read_only"], service["cap_drop"]) == (True, ["ALL"]), name
        assert ("healthcheck" in service) == (name != "migrate"), name
        assert ("ports" in service) == (name == "proxy"), name


@pytest.mark.parametrize("left_out", filled_in(ROOT))
def test_no_secret_has_a_default(tmp_path, left_out):
    assert f"\n{left_out}=\n" in (ROOT / "deploy/env.example").read_text()
    config = compose_config(tmp_path, filled_in(tmp_path) | {left_out: ""})
    assert config.returncode
    assert left_out in config.stderr


def test_the_build_is_given_all_that_the_package_holds_and_no_secret():
    admitted = re.findall(r"^!(.*)$", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    assert {*project["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]} < {*admitted}
    assert not any(fnmatch(".env", pattern) for pattern in admitted)
