"""What a plan or a run has found, as data and in each format that people and tools read."""
