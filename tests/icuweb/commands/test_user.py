import pytest

from apps.accounts.models import AuditEvent, Role, User
from icuweb import cli
from icuweb.commands import user as user_command
from ml.errors import InputError
from tests.support.second_factor import enrol


def user(*words):
    arguments = cli.build_parser().parse_args(["user", *words])
    return arguments.action(arguments)


def test_a_new_site_gets_its_first_physician_and_unit(run_icuweb):
    result = run_icuweb(
        "user", "add", "ann", "--role", "physician", "--unit", "ICU 1", "--hospital", "St Luke"
    )
    ann = User.objects.get()
    assert [(unit.hospital.name, unit.name) for unit in ann.units.all()] == [("St Luke", "ICU 1")]
    assert ann.password.startswith("pbkdf2")
    assert result.stdout.startswith("ann: physician, ICU 1\nPassword: ")
    assert AuditEvent.objects.get(action="user.created").actor == "command line"


def test_a_user_is_managed_from_hiring_to_leaving(unit, other_unit):
    first = user("add", "ann", "--role", "data_staff", "--unit", unit.name).split()[-1]
    assert User.objects.get().check_password(first)
    second = user("reset-password", "ann").split()[-1]
    assert first != second
    assert User.objects.get().check_password(second)
    user("set-units", "ann", "--unit", other_unit.name)
    user("disable", "ann")
    assert user("list") == "ann: data_staff, Surgical ICU (disabled)"
    assert user("enable", "ann") == "ann: data_staff, Surgical ICU"


def test_the_last_administrator_is_let_back_in(client, administrator):
    enrol(administrator)
    for _ in range(5):
        client.post("/sign-in/", {"username": "administrator", "password": "wrong"})
    user("disable", "administrator")
    password = user("recover", "administrator").split()[-1]
    assert client.post("/sign-in/", {"username": "administrator", "password": password}).url == "/"
    assert user("set-role", "administrator", "--role", "administrator", "--whole-site") == (
        "administrator: site administrator, Medical ICU"
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["add", "physician", "--role", "physician"], "already exists"),
        (["add", "Physician", "--role", "physician"], "already exists"),
        (["add", "anonymous", "--role", "physician"], "reserved"),
        (["add", "ann", "--role", "physician", "--whole-site"], "Only an administrator"),
        (["add", "two words", "--role", "physician"], "valid username"),
        (["add", "ann", "--role", "physician", "--unit", "Typo"], "no unit 'Typo'"),
        (["add", "ann", "--role", "physician", "--unit", "", "--hospital", "H"], "blank"),
        (["add", "ann", "--role", "physician", "--unit", "Medical ICU"], "Several hospitals"),
        (["reset-password", "ann"], "no user 'ann'"),
    ],
)
def test_mistakes_are_refused(physician, make_unit, words, cause):
    make_unit("Medical ICU", hospital="Another Hospital")
    with pytest.raises(InputError, match=cause):
        user(*words)


def test_the_help_offers_every_role():
    assert list(user_command.ROLES) == Role.values
