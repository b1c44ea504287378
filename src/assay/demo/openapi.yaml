openapi: 3.1.0
info:
  title: Demo shop
  version: "1.0"
  description: A small shop. Anyone may browse the catalogue; everything else needs an account.

security:
  - bearer: []

paths:
  /auth/register:
    post:
      operationId: register
      summary: Create an account
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Account"}
      responses:
        "201":
          description: The new account.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Account"}
        "400": {$ref: "#/components/responses/Malformed"}
        "409": {$ref: "#/components/responses/Conflict"}
        "422": {$ref: "#/components/responses/Invalid"}

  /auth/login:
    post:
      operationId: login
      summary: Log in
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Credentials"}
      responses:
        "200":
          description: A new session.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Session"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "422": {$ref: "#/components/responses/Invalid"}

  /auth/logout:
    post:
      operationId: logout
      summary: Log out
      responses:
        "204": {description: The token no longer works.}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}

  /me:
    get:
      operationId: getAccount
      summary: Get your account
      responses:
        "200":
          description: The account.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Account"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
    delete:
      operationId: deleteAccount
      summary: Delete your account
      description: Its orders and sessions go with it.
      responses:
        "204": {description: The account is gone.}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}

  /categories:
    post:
      operationId: createCategory
      summary: Create a category
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewCategory"}
      responses:
        "201":
          description: The new category.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Category"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "409": {$ref: "#/components/responses/Conflict"}
        "422": {$ref: "#/components/responses/Invalid"}
    get:
      operationId: listCategories
      summary: List the categories
      security: []
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
      responses:
        "200":
          description: A page of categories.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/CategoryPage"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Invalid"}

  /categories/{categoryId}:
    parameters:
      - $ref: "#/components/parameters/categoryId"
    get:
      operationId: getCategory
      summary: Get a category
      security: []
      responses:
        "200":
          description: The category.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Category"}
        "400": {$ref: "#/components/responses/Malformed"}
        "404": {$ref: "#/components/responses/NotFound"}
    delete:
      operationId: deleteCategory
      summary: Delete a category
      description: A category cannot be deleted while it has products.
      responses:
        "204": {description: The category is gone.}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}

  /categories/{categoryId}/stats:
    parameters:
      - $ref: "#/components/parameters/categoryId"
    get:
      operationId: getCategoryStats
      summary: Get a category's price statistics
      security: []
      responses:
        "200":
          description: The statistics.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PriceStats"}
        "400": {$ref: "#/components/responses/Malformed"}
        "404": {$ref: "#/components/responses/NotFound"}

  /products:
    post:
      operationId: createProduct
      summary: Create a product
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewProduct"}
      responses:
        "201":
          description: The new product.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Product"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "422": {$ref: "#/components/responses/Invalid"}
    get:
      operationId: listProducts
      summary: List the products
      security: []
      parameters:
        - name: name
          in: query
          description: Search for products whose name contains this text.
          schema: {type: string, maxLength: 80}
        - name: categoryId
          in: query
          description: Only return products in this category.
          schema: {type: integer, minimum: 1, maximum: 2147483647}
        - name: maxPrice
          in: query
          description: Only return products whose price is at most this.
          schema: {type: integer, minimum: 0, maximum: 1000000}
        - name: sort
          in: query
          description: The field to sort by, ascending. A leading minus sign sorts descending.
          schema: {type: string, enum: [id, price, -price], default: id}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
      responses:
        "200":
          description: A page of products.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ProductPage"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Invalid"}

  /products/{productId}:
    parameters:
      - $ref: "#/components/parameters/productId"
    get:
      operationId: getProduct
      summary: Get a product
      security: []
      responses:
        "200":
          description: The product.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Product"}
        "400": {$ref: "#/components/responses/Malformed"}
        "404": {$ref: "#/components/responses/NotFound"}
    patch:
      operationId: updateProduct
      summary: Change a product
      description: Fields that are left out keep their values.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ProductUpdate"}
      responses:
        "200":
          description: The product as it now stands.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Product"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "422": {$ref: "#/components/responses/Invalid"}
    delete:
      operationId: deleteProduct
      summary: Delete a product
      responses:
        "204": {description: The product is gone.}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}

  /orders:
    post:
      operationId: createOrder
      summary: Create an order
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewOrder"}
      responses:
        "201":
          description: The new order.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "422": {$ref: "#/components/responses/Invalid"}
    get:
      operationId: listOrders
      summary: List your orders
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/offset"
      responses:
        "200":
          description: A page of orders.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/OrderPage"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "422": {$ref: "#/components/responses/Invalid"}

  /orders/{orderId}:
    parameters:
      - $ref: "#/components/parameters/orderId"
    get:
      operationId: getOrder
      summary: Get an order
      description: Only its owner may read an order. Anyone else gets 404.
      responses:
        "200":
          description: The order.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
    delete:
      operationId: deleteOrder
      summary: Delete an order
      description: Only its owner may delete an order, and only until it is paid.
      responses:
        "204": {description: The order is gone.}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}

  /orders/{orderId}/pay:
    parameters:
      - $ref: "#/components/parameters/orderId"
    post:
      operationId: payOrder
      summary: Pay for an order
      description: Charges the order's owner. This cannot be undone.
      responses:
        "200":
          description: The paid order.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}

  /admin/reset:
    post:
      operationId: reset
      summary: Reset the shop
      description: Deletes all accounts, categories, products, orders and payments.
      responses:
        "204": {description: The shop is empty.}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}

components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: The token that logging in gives.

  parameters:
    categoryId: {name: categoryId, in: path, required: true, schema: {type: integer, minimum: 1}}
    productId: {name: productId, in: path, required: true, schema: {type: integer, minimum: 1}}
    orderId: {name: orderId, in: path, required: true, schema: {type: integer, minimum: 1}}
    limit:
      name: limit
      in: query
      description: The maximum number of items to return.
      schema: {type: integer, minimum: 1, maximum: 100, default: 20}
    offset:
      name: offset
      in: query
      description: The number of items to skip.
      schema: {type: integer, minimum: 0, maximum: 2147483647, default: 0}

  responses:
    Malformed:
      description: The request cannot be read.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Unauthorized:
      description: The credentials are missing or wrong.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    NotFound:
      description: Nothing that you may see has this id.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Conflict:
      description: The request is at odds with what the shop already holds.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Invalid:
      description: A field or parameter is not valid.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}

  schemas:
    Account:
      type: object
      required: [id, email, name, password, orderCount]
      additionalProperties: false
      properties:
        id: {type: integer, readOnly: true}
        email: {type: string, format: email, maxLength: 64}
        name: {type: string, minLength: 1, maxLength: 80}
        password: {type: string, format: password, minLength: 8, maxLength: 72, writeOnly: true}
        orderCount: {type: integer, minimum: 0, readOnly: true, description: How many orders the account has.}
    Credentials:
      type: object
      required: [email, password]
      additionalProperties: false
      properties:
        email: {type: string, format: email, maxLength: 64}
        password: {type: string, format: password, minLength: 8, maxLength: 72, writeOnly: true}
    Session:
      type: object
      required: [token]
      properties:
        token: {type: string, description: A bearer token.}

    NewCategory:
      type: object
      required: [name, department]
      additionalProperties: false
      properties:
        name: {type: string, minLength: 1, maxLength: 80, description: Unique among the categories.}
        department: {type: string, description: The part of the shop that stocks it.}
    Category:
      type: object
      required: [id, name, department]
      properties:
        id: {type: integer}
        name: {type: string}
        department: {type: string}
    CategoryPage:
      type: object
      required: [items, total]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Category"}}
        total: {type: integer, description: The total number of categories on all pages.}
    PriceStats:
      type: object
      required: [productCount, averagePrice]
      properties:
        productCount: {type: integer, minimum: 0}
        averagePrice: {type: number, minimum: 0, description: In cents. Zero for an empty category.}

    NewProduct:
      type: object
      required: [name, price, categoryId]
      additionalProperties: false
      properties:
        name: {type: string, minLength: 1, maxLength: 80}
        price: {type: integer, minimum: 0, maximum: 1000000, description: In cents.}
        stock: {type: integer, minimum: 0, maximum: 10000, default: 0}
        categoryId: {type: integer, minimum: 1, maximum: 2147483647}
    ProductUpdate:
      type: object
      additionalProperties: false
      properties:
        name: {type: string, minLength: 1, maxLength: 80}
        price: {type: integer, minimum: 0, maximum: 1000000, description: In cents.}
        stock: {type: integer, minimum: 0, maximum: 10000}
    Product:
      type: object
      required: [id, name, price, stock, categoryId]
      properties:
        id: {type: integer}
        name: {type: string}
        price: {type: integer, description: In cents. Never negative.}
        stock: {type: integer, description: Between 0 and 10000.}
        categoryId: {type: integer}
    ProductPage:
      type: object
      required: [items, total]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Product"}}
        total: {type: integer, description: The total number of matching products on all pages.}

    OrderItem:
      type: object
      required: [productId, quantity]
      additionalProperties: false
      properties:
        productId: {type: integer, minimum: 1, maximum: 2147483647}
        quantity: {type: integer, minimum: 1, maximum: 100}
    NewOrder:
      type: object
      required: [items]
      additionalProperties: false
      properties:
        items: {type: array, minItems: 1, maxItems: 20, items: {$ref: "#/components/schemas/OrderItem"}}
    Order:
      type: object
      required: [id, userId, items, amount, currency, status]
      properties:
        id: {type: integer}
        userId: {type: integer, description: The account that owns the order.}
        items: {type: array, items: {$ref: "#/components/schemas/OrderItem"}}
        amount: {type: integer, description: "In cents, at the prices of the day it was placed."}
        currency: {type: string, description: Three upper-case letters.}
        status: {type: string, enum: [open, paid]}
    OrderPage:
      type: object
      required: [items, total]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Order"}}
        total: {type: integer, description: The total number of your orders on all pages.}

    Problem:
      type: object
      description: A refusal, as RFC 9457 describes it.
      required: [title, status, detail, errors]
      properties:
        title: {type: string}
        status: {type: integer}
        detail: {type: string}
        errors:
          type: array
          items:
            type: object
            required: [pointer, detail]
            properties:
              pointer: {type: string, description: The field or parameter at fault.}
              detail: {type: string}
