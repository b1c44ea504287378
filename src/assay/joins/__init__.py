"""What spans the jobs: findings tied to operations and handlers, and a spec as a reference work."""
