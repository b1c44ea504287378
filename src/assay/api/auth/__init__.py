"""Credentials, logins and their renewal."""
