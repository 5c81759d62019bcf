"""Templates, static files and formats."""

from importlib.metadata import distribution

from icuweb.settings.environment import BASE_DIR

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["apps.accounts.templatetags.components", "icuweb.jinja"],
        },
    }
]
FORM_RENDERER = "apps.accounts.forms.Renderer"

_plotly = distribution("plotly")
_plotly_folder = f"plotly-{_plotly.version}"
PLOTLY_SCRIPT = f"{_plotly_folder}/plotly.min.js"
STATIC_URL = "/static/"
STATICFILES_DIRS = [
    BASE_DIR / "static",
    (_plotly_folder, str(_plotly.locate_file("plotly/package_data"))),
]
WHITENOISE_USE_FINDERS = True
WHITENOISE_IMMUTABLE_FILE_TEST = rf"^{STATIC_URL}{_plotly_folder}/"

LANGUAGE_CODE = "en-gb"
USE_I18N = False
FORMAT_MODULE_PATH = "icuweb.formats"
