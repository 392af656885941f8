"""Pure functions of events: class, provenance, blame and statistics."""
