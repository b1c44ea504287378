openapi: 3.0.0
paths:
  /hosts/{name}:
    get:
      operationId: api.hosts.look_up
