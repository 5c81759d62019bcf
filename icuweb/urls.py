"""Every app's own urls.py, at the root and in the app's namespace."""

from importlib.util import find_spec

from django.conf import settings
from django.urls import include, path

urlpatterns = [
    path("", include(f"{app}.urls"))
    # Routes are tried in order, and most requests are the feed's.
    for app in sorted(settings.INSTALLED_APPS, key=lambda app: app != "apps.feed")
    if app.startswith("apps.") and find_spec(f"{app}.urls")
]

handler500 = "apps.operations.views.server_error"
