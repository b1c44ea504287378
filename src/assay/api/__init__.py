"""Testing a live API from its OpenAPI file."""
