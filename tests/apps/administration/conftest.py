import pytest


@pytest.fixture
def site_administrator(make_user):
    user = make_user("administrator", username="chief")
    user.manages_site = True
    user.save()
    return user


@pytest.fixture
def site_client(client_for, site_administrator):
    return client_for(site_administrator)
