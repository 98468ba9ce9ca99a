"""Prints the public surface of the Django app: `python -m tests.released.django_surface`, on Django 6."""

import django
from django.conf import settings

from tests.released.python_surface import as_snapshot, describe_modules


def describe():
    from django.apps import apps
    from django.core.management import get_commands
    from django.db.migrations.loader import MigrationLoader

    import portqueue_django
    from portqueue_django import _settings

    label = "portqueue_django"
    surface = describe_modules([portqueue_django])
    # Users' databases and their own migrations refer to these by name.
    for app, name in MigrationLoader(None).disk_migrations:
        surface[f"migration {app}.{name}"] = {"kind": "migration"}
    for model in apps.get_app_config(label).get_models():
        for action in model._meta.default_permissions:
            surface[f"permission {label}.{action}_{model._meta.model_name}"] = {"kind": "permission"}
    surface |= {f"option {name}": {"kind": "option"} for name in _settings._KINDS}
    surface |= {
        f"command {name}": {"kind": "command"} for name, app in get_commands().items() if app == label
    }
    return surface


if __name__ == "__main__":
    settings.configure(
        INSTALLED_APPS=["portqueue_django"],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    )
    django.setup()
    print(as_snapshot(describe()))
