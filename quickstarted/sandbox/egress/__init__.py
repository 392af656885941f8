"""The way out of a sandbox: clients of the gateway and the relay, and their certificates."""
