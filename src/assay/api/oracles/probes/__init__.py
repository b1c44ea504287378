"""Checks that send requests of their own, once reach is secured."""
