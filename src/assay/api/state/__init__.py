"""The resources that a run knows, their keys, and how far each operation has got."""
