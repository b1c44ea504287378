"""Running a plan against a live server, and learning from what it answers."""
