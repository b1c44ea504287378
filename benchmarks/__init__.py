"""Measurements of Assay from outside. Each command starts with its usage."""
