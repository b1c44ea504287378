"""Assay: a rule or a model proposes, and code checks it against the evidence."""
