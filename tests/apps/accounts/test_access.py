import pytest
from django.http import HttpResponse
from django.urls import path
from django.views import View
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.access import allow, public
from apps.accounts.models import AuditEvent, Role
from icuweb import urls


def undeclared(request):
    return HttpResponse("secret")


@allow(Role.PHYSICIAN)
def for_physicians(request):
    return HttpResponse("secret")


@allow(Role.PHYSICIAN)
class ClassForPhysicians(View):
    def get(self, request):
        return HttpResponse("secret")


@public
def for_anyone(request):
    return HttpResponse("hello")


class UndeclaredEndpoint(APIView):
    def get(self, request):
        return Response("secret")


@pytest.fixture(autouse=True)
def routes(settings):
    class Routes:
        urlpatterns = [
            path("undeclared/", undeclared),
            path("function/", for_physicians, name="function"),
            path("class/", ClassForPhysicians.as_view()),
            path("anyone/", for_anyone),
            path("endpoint/", UndeclaredEndpoint.as_view()),
            *urls.urlpatterns,
        ]

    settings.ROOT_URLCONF = Routes


@pytest.mark.parametrize("role", Role.values)
@pytest.mark.parametrize("url", ["/undeclared/", "/endpoint/"])
def test_a_view_that_declares_nothing_is_refused(client_for, make_user, role, url):
    assert client_for(make_user(role)).get(url).status_code == 403


@pytest.mark.parametrize("role", Role.values)
@pytest.mark.parametrize("url", ["/function/", "/class/"])
def test_only_the_declared_role_gets_in(client_for, make_user, role, url):
    assert client_for(make_user(role)).get(url).status_code == (200 if role == "physician" else 403)


def test_a_refusal_is_audited(administrator_client):
    administrator_client.get("/function/")
    event = AuditEvent.objects.get(action="access.denied")
    assert (event.actor, event.detail) == ("administrator", {"route": "function"})


def test_a_stranger_reaches_only_public_views(client):
    assert client.get("/anyone/").content == b"hello"
    assert client.get("/function/").url == "/sign-in/?next=/function/"
    assert client.get("/undeclared/").url == "/sign-in/?next=/undeclared/"
    assert client.get("/endpoint/").status_code == 403


def test_a_poll_after_the_session_ends_sends_the_whole_page_to_sign_in(client):
    headers = {"HX-Request": "true", "HX-Current-URL": "http://testserver/class/?q=name"}
    response = client.get("/function/", headers=headers)
    assert response["HX-Redirect"] == "/sign-in/?next=/class/"
    assert not response.content


def test_disabling_a_user_ends_their_session(physician, physician_client):
    physician.is_active = False
    physician.save()
    assert physician_client.get("/function/").status_code == 302
