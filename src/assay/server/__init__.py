"""`assay serve`: the answers of a library over HTTP, and a page to ask from.

`app.create_app(Settings(...))` gives the ASGI application, and `running.serve` runs it.
"""
