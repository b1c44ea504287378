"""The one executor of requests."""
