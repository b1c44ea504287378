"""The gate that every request passes, the journal and the clean-up."""
