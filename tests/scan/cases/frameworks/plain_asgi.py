"""An application with no framework."""
async def app(scope, receive, send):
    query = scope["query_string"].decode()
    await send({"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"text/html")]})
    await send({"type": "http.response.body", "body": f"<pre>{query}</pre>".encode()})  # expect: CWE-79
