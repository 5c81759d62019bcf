import signal
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

from icuweb.runtime import postgres


def fetch(url):
    with build_opener(ProxyHandler({})).open(url) as response:
        return response.read().decode()


def test_the_site_is_alone_in_its_home_and_does_not_outlive_a_killed_parent(start_site, run_icuweb):
    site = start_site("serve")
    page = fetch(site.address)
    assert "Sign in" in page
    assert "synthetic" not in page
    assert "--accent" in fetch(f"{site.address}static/css/base.css")

    assert "already serving" in run_icuweb("serve", check=False, ICUWEB_HOME=start_site.home).stderr
    assert "in use" in run_icuweb("serve", "--port", urlsplit(site.address).port, check=False).stderr

    site.stop(signal.SIGKILL)
    assert not postgres.socket_folder(start_site.home).exists()
