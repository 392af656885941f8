"""Test whether a newcomer can get through a quickstart with the docs alone."""

__version__ = "0.1.0"
