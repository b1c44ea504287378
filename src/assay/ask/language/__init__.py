"""Words and numbers, in English and Vietnamese."""
