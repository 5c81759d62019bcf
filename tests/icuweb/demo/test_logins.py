import pytest

from apps.accounts import services
from apps.accounts.models import Role, User
from icuweb.demo.logins import logins_ensure


@pytest.fixture
def start(settings, tmp_path, unit):
    settings.HOME = tmp_path
    return lambda: logins_ensure(actor="demo", units=[unit])


def test_each_role_keeps_its_login_from_one_start_to_the_next(start, tmp_path):
    logins = start()
    assert start() == logins
    assert [login.role for login in logins] == list(Role)
    assert all(User.objects.get(username=name).check_password(password) for _, name, password in logins)
    assert (tmp_path / "demo-logins.json").stat().st_mode & 0o777 == 0o600


def test_a_password_changed_on_the_site_is_neither_printed_nor_undone(start, tmp_path):
    user = User.objects.get(username=start()[0].username)
    services.user_set_password(actor=user, user=user, password="my own passphrase")
    assert start()[0].password is None

    (tmp_path / "demo-logins.json").unlink()
    password = start()[0].password
    assert User.objects.get(pk=user.pk).check_password(password)
