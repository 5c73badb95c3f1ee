"""Every setting, from TEMBORY_* variables. docs/configuration.md lists them."""

import os
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

from tembory_admin import backends, store
from tembory_admin import environment as env

PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel carries templates, static files and workflows inside the package; a checkout has them beside it.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent

DATA_DIR = Path(env.text("DATA_DIR", "~/.tembory")).expanduser().resolve()
DATABASE_URL = backends.database_url(DATA_DIR)
BROKER_URL = backends.verified_redis(env.url("BROKER_URL", "redis", "rediss", "amqp", "amqps"))
REDIS_URL = backends.verified_redis(env.url("REDIS_URL", "redis", "rediss"))
REDIS_URL = REDIS_URL or (BROKER_URL if BROKER_URL.startswith("redis") else "")
PUBLIC_URL = env.url("URL", "http", "https")
# For links made outside a request. `serve` puts the address that it listens on here.
SITE_URL = PUBLIC_URL or "http://127.0.0.1:8000"
# The server itself speaks no TLS, so an https address means that a proxy on a private network stands before it.
_PRIVATE_NETWORKS = "127.0.0.0/8 ::1 10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 fc00::/7"
TRUSTED_PROXIES = env.networks("TRUSTED_PROXIES", _PRIVATE_NETWORKS if PUBLIC_URL.startswith("https") else "none")
CLIENT_ADDRESS_HEADER = env.text("CLIENT_ADDRESS_HEADER", "X-Forwarded-For")
STORE_KEY = backends.store_key(DATABASE_URL)
BACKUP_DIR = Path(env.text("BACKUP_DIR", str(DATA_DIR / "backups"))).expanduser().resolve()
BACKUP_HOURS = env.number("BACKUP_HOURS", 24)
BACKUPS_KEPT = env.number("BACKUPS_KEPT", 7, least=0)
ADMIN_USER = env.text("ADMIN_USER")
ADMIN_PASSWORD = env.text("ADMIN_PASSWORD")
SLM_URL = env.url("SLM_URL", "http", "https")
SLM_MODEL = env.text("SLM_MODEL")
SLM_KEY = env.text("SLM_KEY")
SLM_TIMEOUT_SECONDS = env.number("SLM_TIMEOUT_SECONDS", 60)
AGENT_URL = env.url("AGENT_URL", "http", "https")
AGENT_MODEL = env.text("AGENT_MODEL")
AGENT_KEY = env.text("AGENT_KEY")
EMBEDDINGS_URL = env.url("EMBEDDINGS_URL", "http", "https")
EMBEDDINGS_MODEL = env.text("EMBEDDINGS_MODEL")
EMBEDDINGS_KEY = env.text("EMBEDDINGS_KEY")
PRIVATE_HOSTS = env.words("PRIVATE_HOSTS")
METRICS_TOKEN = env.text("METRICS_TOKEN")
# In a terminal, a line for every request would scroll the address and the first link out of sight.
LOG_LEVEL = env.choice("LOG_LEVEL", "info", "warning", "error", default="warning" if os.isatty(2) else "info")

MAX_BODY_BYTES = env.number("MAX_BODY_BYTES", 10 * 1024 * 1024)
MAX_IMPORT_BYTES = env.number("MAX_IMPORT_BYTES", 2 * 1024**3)
MAX_NESTING = min(env.number("MAX_NESTING", 100), 200)
MAX_CONTAINERS = env.number("MAX_CONTAINERS", 100_000)
MAX_TOOL_CALLS = env.number("MAX_TOOL_CALLS", 1000)
RATE_LIMIT = env.number("RATE_LIMIT", 30_000)
CLIENT_TIMEOUT_SECONDS = env.number("CLIENT_TIMEOUT_SECONDS", 10)
JOB_LEASE_SECONDS = env.number("JOB_LEASE_SECONDS", 30)
WEB_PROCESSES = 1 if os.name == "nt" else env.number("WEB_PROCESSES", 1)
WEB_THREADS = env.number("WEB_THREADS", 16)
WORKER_THREADS = env.number("WORKER_THREADS", 8)

store.prepare_folder(DATA_DIR, embedded=not DATABASE_URL)
# Stored keys are locked with the secret exactly as it was first read.
SECRET_KEY = env.text("SECRET", keep_mark=True) or store.read_or_create_secret(DATA_DIR)
DEBUG = False

_PROCESSES = WEB_PROCESSES + bool(BROKER_URL)
DATABASES = {
    "default": backends.postgresql(DATABASE_URL, processes=_PROCESSES)
    if DATABASE_URL
    else backends.sqlite(DATA_DIR, encrypted=bool(STORE_KEY))
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "memory",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.forms",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    # Only for its copy of Swagger UI, which /api/docs shows.
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "tembory_admin.middleware.request_log",
    "tembory_admin.proxies.behind_proxy",
    "memory.views.outages.StorageOutageMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "memory.views.sent_twice.SentTwiceMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "memory.views.middleware.ViewerMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "tembory_admin.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["django.templatetags.i18n", "django.templatetags.static", "memory.views.tags"],
        },
    }
]
FORM_RENDERER = "memory.views.forms.Renderer"
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
WHITENOISE_USE_FINDERS = True
DATA_UPLOAD_MAX_MEMORY_SIZE = MAX_BODY_BYTES

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("pt-br", "Português (Brasil)")]
LOCALE_PATHS = [Path(__file__).resolve().parents[1] / "memory" / "locale"]
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
TIME_ZONE = "UTC"

LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "login"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=10)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True

ALLOWED_HOSTS = [urlsplit(PUBLIC_URL).hostname or "*", "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
CSRF_FAILURE_VIEW = "memory.views.errors.expired_form"
SESSION_COOKIE_NAME = "tembory_session"
CSRF_COOKIE_NAME = "tembory_csrf"
if PUBLIC_URL.startswith("https"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^api/", r"^healthz", r"^metrics"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
CONTENT_SECURITY_POLICY = {
    "EXCLUDE_URL_PREFIXES": ["/api/v1/"],
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    },
}

CELERY_BROKER_URL = BROKER_URL or "memory://localhost/"
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 2} if BROKER_URL else {"polling_interval": 0.1}
CELERY_BROKER_USE_SSL = backends.amqp_tls(BROKER_URL)
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_DEFAULT_QUEUE = env.text("QUEUE", "tembory")
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
# After a reconnection Celery would raise the count again from a job's thread, reading RabbitMQ's socket beside the
# consumer. The two split a frame between them, and the worker spins for ever.
CELERY_WORKER_ENABLE_PREFETCH_COUNT_REDUCTION = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1 if BROKER_URL else 0

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "tembory_admin.logs.JsonFormatter"}},
    "filters": {"useful": {"()": "tembory_admin.logs.Useful"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json", "filters": ["useful"]}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "tembory": {"level": LOG_LEVEL.upper()},
        "django": {"handlers": [], "level": "ERROR"},
        "axes": {"level": "ERROR"},
    },
}
