"""A module for each family of checks."""
