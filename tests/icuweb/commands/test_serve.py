import signal
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

from icuweb.runtime import postgres
from tests.support.waiting import wait_until


def fetch(url):
    with build_opener(ProxyHandler({})).open(url) as response:
        return response.read().decode()


def test_the_site_mends_itself_and_does_not_outlive_a_killed_parent(start_site, run_icuweb):
    site = start_site("serve")
    page = fetch(site.address)
    assert "Sign in" in page
    assert "synthetic" not in page
    assert "--accent" in fetch(f"{site.address}static/css/base.css")

    assert "already serving" in run_icuweb("serve", check=False, ICUWEB_HOME=start_site.home).stderr
    assert "in use" in run_icuweb("serve", "--port", urlsplit(site.address).port, check=False).stderr

    def scoring_workers():
        return {
            child for child in site.family() if child.status() != "zombie" and "scoring" in child.cmdline()
        }

    [worker] = scoring_workers()
    worker.kill()
    wait_until(lambda: scoring_workers() - {worker})

    site.stop(signal.SIGKILL)
    assert not postgres.socket_folder(start_site.home).exists()
