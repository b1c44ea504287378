- id: assay-scan
  name: assay scan
  description: Report the vulnerabilities that this commit would add.
  # A flow crosses files, so the whole tree is scanned. The cache keeps that quick.
  entry: assay scan . --since HEAD --tracked-only
  language: python
  types_or: [python, jupyter, html, jinja]
  pass_filenames: false
  require_serial: true
