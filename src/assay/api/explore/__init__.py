"""Finding a request that works."""
