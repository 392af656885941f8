"""One attempt, its check, and a suite of attempts."""
