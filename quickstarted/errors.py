"""Failures that are shown as a message, never as a traceback."""


class QuickstartedError(Exception):
    """Its text says what failed and what to do."""


class UsageError(QuickstartedError):
    """A flag, an argument or a file of the caller's is wrong. Exit status 3."""


class HarnessError(QuickstartedError):
    """The machine, the engine or the task's environment failed. Never a docs gap."""
