"""A run's phases and outcomes."""
