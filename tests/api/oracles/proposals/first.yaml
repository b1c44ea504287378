openapi: 3.0.3
info:
  title: Townsfolk services (invented)
  version: '1.0'
paths:
  /bike-hires/{id}:
    get:
      operationId: getHire
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: Success
          content:
            application/json:
              schema:
                type: object
                properties:
                  id:
                    type: string
                    description: Identifier of the hire. Always the same as the `id` in the path.
                  created:
                    type: integer
                    description: When the bicycle was reserved, in whole seconds since the Unix epoch.
                  expires:
                    type: integer
                    description: Unix time at which the hold lapses, at most two weeks after `created`.
                  deposit:
                    type: integer
                    description: Held on the card, in minor units and never negative.
                  currency:
                    type: string
                    description: Three-letter ISO 4217 code, in lower case.
                  state:
                    type: string
                    description: 'Where the hire stands: one of held, riding or returned.'
                  returned_at:
                    type: integer
                    description: Unix time of docking. Present only when `state` is returned.
                  bike:
                    type: object
                    properties:
                      battery:
                        type: number
                        description: Charge left, as a percentage.
                      frame_no:
                        type: string
                        description: Stamped under the saddle; exactly eight digits.
                  refunded:
                    type: integer
                    description: Amount given back so far. Cannot exceed the deposit.
  /articles:
    get:
      operationId: listArticles
      parameters:
      - name: limit
        in: query
        required: false
        schema:
          type: integer
      - name: section
        in: query
        required: false
        schema:
          type: string
      responses:
        '200':
          description: Success
          content:
            application/json:
              schema:
                type: object
                properties:
                  limit:
                    type: integer
                    description: Page size. Echoes the `limit` parameter.
                  total:
                    type: integer
                    description: Matches over all pages, so no smaller than the number of entries in `items`.
                  next_cursor:
                    type: string
                    description: Pass this to get the next page. Omitted when `has_more` is false.
                  has_more:
                    type: boolean
                    description: A boolean telling whether another page follows.
                  items:
                    type: array
                    items:
                      type: object
                      properties:
                        status:
                          type: string
                          description: The article is one of draft, live or retired.
                        headline:
                          type: string
                          description: Shown in listings. Editors get up to 90 characters.
                        slug:
                          type: string
                          description: Used in links and made of lowercase letters, digits and hyphens only.
                        section:
                          type: string
                          description: When you filter, this matches the `section` you asked for.
                        author:
                          type: string
                          description: Byline. Every article has one, even a draft.
                        published_on:
                          type: string
                          description: Day of first publication, written as YYYY-MM-DD.
  /stations/{code}/weather:
    get:
      operationId: getWeather
      parameters:
      - name: code
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: Success
          content:
            application/json:
              schema:
                type: object
                properties:
                  position:
                    type: object
                    properties:
                      lat:
                        type: number
                        description: Degrees north, from -90 to 90.
                  wind:
                    type: object
                    properties:
                      bearing:
                        type: integer
                        description: 'Compass degrees: 0 or more and strictly below 360.'
                      gust:
                        type: number
                        description: Peak over ten minutes, never lower than `wind.speed`.
                      speed:
                        type: number
                        description: Mean in metres per second. Returned as a number, not a string.
                  unit:
                    type: string
                    description: For historical reasons this is always `celsius`.
                  observed:
                    type: string
                    description: An RFC 3339 timestamp of the reading.
                  cloud:
                    type: integer
                    description: Cover in oktas, between zero and eight inclusive.
                  warnings:
                    type: array
                    description: Always a list, empty if there are none.
                    items:
                      type: string
                  sensor_fault:
                    type: string
                    description: What is broken. Null unless `quality` is `poor`.
                    nullable: true
                  quality:
                    type: string
                    description: Either `good` or `poor`, as judged by the nightly audit.
  /print-jobs:
    post:
      operationId: createPrintJob
      parameters:
      - name: copies
        in: query
        required: false
        schema:
          type: integer
      responses:
        '201':
          description: Success
          content:
            application/json:
              schema:
                type: object
                properties:
                  job_id:
                    type: string
                    description: A UUID you can poll with.
                  copies:
                    type: integer
                    description: We print at least one and no more than 250.
                  price:
                    type: object
                    properties:
                      total:
                        type: integer
                        description: In cents; the sum of `price.net` and `price.tax`.
                      net:
                        type: integer
                        description: Before tax. Must be positive.
                      tax:
                        type: integer
                        description: Always included, even when it is zero.
                  paper:
                    type: string
                    description: Sheet size. We stock A3, A4 and A5, and nothing else.
                  proof_url:
                    type: string
                    description: Link to the proof, which starts with https://.
                  file_bytes:
                    type: integer
                    description: Size of the stored file. Files are capped at 20 MiB.
                  labels:
                    type: object
                    description: Your own tags, returned as a JSON object.
  /vet/visits/{visit}:
    get:
      operationId: getVisit
      parameters:
      - name: visit
        in: path
        required: true
        schema:
          type: integer
      responses:
        '200':
          description: Success
          content:
            application/json:
              schema:
                type: object
                properties:
                  starts:
                    type: string
                    description: Start of the slot as a date-time; always earlier than `ends`.
                  ends:
                    type: string
                    description: End of the slot. A visit lasts 90 minutes at the most.
                  owner:
                    type: object
                    properties:
                      email:
                        type: string
                        description: The owner's e-mail address, verified at sign-up.
                      country:
                        type: string
                        description: ISO 3166-1 alpha-2 code of the billing address.
                      pin:
                        type: string
                        description: Accepted on writes but never returned in responses.
                  triage:
                    type: integer
                    description: 'Urgency: 1 (routine), 2 (soon) or 3 (emergency).'
                  vaccines:
                    type: array
                    description: Given at this visit; five entries or fewer.
                    items:
                      type: string
                  chip:
                    type: string
                    description: Microchip number. Sent as a string to keep leading zeros.
                  outcome:
                    type: string
                    description: Free text from the vet. It is never the empty string.
