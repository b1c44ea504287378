"""All that knows about drugs."""
