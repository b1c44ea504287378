"""What is particular to a field: its profile, and any rules that a profile cannot state."""
