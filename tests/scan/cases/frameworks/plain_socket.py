"""A server that parses its own requests."""
import os


class Client:
    def __init__(self, connection):
        self.connection = connection

    def run(self):
        target = self.connection.recv(4096).decode().split(" ")[1]
        with open(os.path.join("web", target[5:]), "rb") as fh:  # expect: CWE-22
            self.connection.sendall(fh.read())
