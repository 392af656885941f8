"""The typed events of one attempt. Each module has those of one subject."""

# ruff: noqa: F403
from quickstarted.events.attempt import *
from quickstarted.events.base import *
from quickstarted.events.blocks import *
from quickstarted.events.commands import *
from quickstarted.events.docs import *
from quickstarted.events.models import *
from quickstarted.events.network import *
from quickstarted.events.replay import *
