"""From bytes to a small typed tree. Nothing outside this package knows the parser."""
