"""One thin adapter for each wire format. Each translates a single turn and keeps no state."""
