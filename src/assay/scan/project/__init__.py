"""The scanned files: finding them, analysing what changed, and telling new findings from known ones."""
