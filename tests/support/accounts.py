"""A unit, a user of each role in it, and clients signed in as them."""

import pytest
from django.test import Client

PASSWORD = "correct-horse-battery"


@pytest.fixture
def make_unit(db):
    from apps.accounts.models import Hospital, Unit

    def make(name, hospital="General Hospital"):
        return Unit.objects.create(hospital=Hospital.objects.get_or_create(name=hospital)[0], name=name)

    return make


@pytest.fixture
def unit(make_unit):
    return make_unit("Medical ICU")


@pytest.fixture
def other_unit(make_unit):
    return make_unit("Surgical ICU")


@pytest.fixture
def make_user(db, django_user_model):
    def make(role, *units, username=None):
        user = django_user_model(username=username or role, role=role)
        user.set_password(PASSWORD)
        user.save()
        user.units.set(units)
        return user

    return make


@pytest.fixture
def physician(make_user, unit):
    return make_user("physician", unit)


@pytest.fixture
def other_physician(make_user, other_unit):
    return make_user("physician", other_unit, username="other_physician")


@pytest.fixture
def administrator(make_user, unit):
    return make_user("administrator", unit)


@pytest.fixture
def data_staff(make_user, unit):
    return make_user("data_staff", unit)


@pytest.fixture
def client_for():
    def signed_in(user):
        client = Client()
        client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
        return client

    return signed_in


@pytest.fixture
def physician_client(client_for, physician):
    return client_for(physician)


@pytest.fixture
def administrator_client(client_for, administrator):
    return client_for(administrator)


@pytest.fixture
def data_staff_client(client_for, data_staff):
    return client_for(data_staff)
