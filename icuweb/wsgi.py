"""The site, for any WSGI server."""

from django.core.wsgi import get_wsgi_application

from icuweb.runtime import calm_garbage_collector, set_up_django
from icuweb.runtime.safety import refuse_unsafe_settings

set_up_django()
refuse_unsafe_settings()
application = get_wsgi_application()
calm_garbage_collector()
