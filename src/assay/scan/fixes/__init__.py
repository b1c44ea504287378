"""A template or a model proposes edits. They are offered only if they pass every check."""
