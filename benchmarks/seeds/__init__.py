"""Data for the safety benchmark, a module for each server.

`fill` creates it and returns the logins that must go on working. `snapshot` reads back all that it can.
"""
