"""Requests and responses: transports, encoding, exchanges and recordings."""
