"""The site, for any WSGI server."""

from django.core.wsgi import get_wsgi_application

from icuweb.runtime import set_up_django

set_up_django()
application = get_wsgi_application()
