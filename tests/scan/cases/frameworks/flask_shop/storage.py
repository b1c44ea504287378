import psycopg2
from flask import request


class Orders:
    def __init__(self):
        self.connection = psycopg2.connect("dbname=shop")

    def rows(self, query, values=None):
        with self.connection.cursor() as cursor:
            cursor.execute(query, values)
            return cursor.fetchall()

    def by_code(self, code):
        return self.rows(f"SELECT * FROM orders WHERE code = '{code}'")  # expect: CWE-89

    def by_number(self, number):
        return self.rows("SELECT * FROM orders WHERE number = %s", [number])

    def latest(self):
        self.connection.cursor().execute("SELECT * FROM orders LIMIT " + request.args["n"])  # expect: CWE-89
