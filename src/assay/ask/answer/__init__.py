"""From evidence to a plan, claims and their checks."""
