"""`qs fix`: proposes edits, and keeps those with which a fresh rerun passes."""
