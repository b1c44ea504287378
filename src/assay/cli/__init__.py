"""One module for each command: it parses, wires and renders."""
