"""Hephy's own settings, with podsvc as the scheduler. Name it in DJANGO_SETTINGS_MODULE."""

from api.settings.production import *  # noqa: F403

SCHEDULER_MODULE = "podsvc_scheduler"
