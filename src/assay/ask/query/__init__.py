"""From a question and the turn before it to a frame."""
