"""The site, for any WSGI server."""

import gc

from django.core.wsgi import get_wsgi_application

from icuweb.runtime import set_up_django
from icuweb.runtime.safety import refuse_unsafe_settings

set_up_django()
refuse_unsafe_settings()
application = get_wsgi_application()
# Every page's code is loaded by now. Collecting through it again would stall a request for 100 ms.
gc.freeze()
