"""From a frame to evidence."""
