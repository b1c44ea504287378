"""Judging exchanges: each check says what it saw, and where the spec says otherwise."""
