"""What a page asks its reader to do. `planner.make_plan` is a pure function of the pages."""
