"""Every app's own urls.py, at the root and in the app's namespace."""

from importlib.util import find_spec

from django.conf import settings
from django.urls import include, path

urlpatterns = [
    path("", include(f"{app}.urls"))
    for app in settings.INSTALLED_APPS
    if app.startswith("apps.") and find_spec(f"{app}.urls")
]

handler500 = "apps.operations.views.server_error"
