"""Values, request building, mutations, and repair from error messages."""
