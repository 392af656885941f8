"""`qs doctor`."""


def doctor() -> None:
    """Report what this machine has, and show the isolation on mock hosts."""
