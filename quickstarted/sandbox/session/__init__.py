"""Commands in a sandbox, over a byte stream to a shell that runs in it."""
