"""A scan's report as text, JSON, SARIF and review suggestions."""
