import os

SECRET_KEY = os.environ.get("SECRET_KEY", "n0t-s0-s3cret-9f8e")  # expect: CWE-798
DEBUG = True  # expect: CWE-489
SESSION_COOKIE_SECURE = False  # expect: CWE-614
INSTALLED_APPS = ["notes"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.Argon2PasswordHasher"]
