import os


def look_up(name):
    os.system("host " + name)  # expect: CWE-78


def not_an_operation(name):
    os.system("host " + name)


not_an_operation("localhost")
