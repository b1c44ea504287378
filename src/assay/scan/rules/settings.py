"""Weak choices that are wrong whatever the input."""

from assay.scan.rules import kinds
from assay.scan.rules.model import Rule

HASH = Rule(
    "PYTHON-HASH-001",
    "Weak hash",
    328,
    "medium",
    "Collisions can be made for MD5 and SHA-1, and both are far too quick for passwords. Where the names "
    "around it speak of a cache, a checksum or the like, the finding has low confidence.",
    "Use SHA-256, or `hashlib.scrypt` for passwords, and migrate the digests that are stored. If nothing "
    "depends on its strength, say `usedforsecurity=False`.",
    unsafe="""digest = hashlib.md5(request.form["password"].encode()).hexdigest()""",
    safe="""salt = os.urandom(16)
digest = hashlib.scrypt(request.form["password"].encode(), salt=salt, n=2**14, r=8, p=1)""",
)

RANDOM = Rule(
    "PYTHON-RANDOM-001",
    "Predictable secret",
    330,
    "medium",
    "The output of `random` can be predicted from earlier output. It is reported when it reaches a cookie, "
    "or something named as a token, password, key or session.",
    "Use the `secrets` module.",
    unsafe="""token = str(random.getrandbits(128))""",
    safe="""token = secrets.token_hex(16)""",
    kind=kinds.RANDOM,
    fix="Draws the same distribution from `secrets.SystemRandom`.",
)

COOKIE = Rule(
    "PYTHON-COOKIE-001",
    "Cookie without the Secure flag",
    614,
    "low",
    "Such a cookie is also sent over plain HTTP, where it can be read. Leaving the flag out is reported "
    "when the cookie's name speaks of a session or a token.",
    "Pass `secure=True`.",
    unsafe="""make_response("").set_cookie("session", secrets.token_hex(), secure=False)""",
    safe="""make_response("").set_cookie("session", secrets.token_hex(), secure=True)""",
    fix="Sets `secure=True`.",
)

TLS = Rule(
    "PYTHON-TLS-001",
    "Certificate or host key not verified",
    295,
    "high",
    "Without verification, anyone on the network can stand in for the server.",
    "Leave verification on. For a private authority, pass its certificate.",
    unsafe="""requests.get("https://bank.example.com", verify=False, timeout=5)""",
    safe="""requests.get("https://bank.example.com", timeout=5)""",
    fix="Switches verification on.",
)

JWT = Rule(
    "PYTHON-JWT-001",
    "Token signature not verified",
    295,
    "high",
    "Anyone can write a token that is read without its signature being checked (also CWE-347).",
    "Give `decode` the key and the algorithms that you accept.",
    unsafe="""claims = jwt.decode(request.args["t"], options={"verify_signature": False})""",
    safe="""claims = jwt.decode(request.args["t"], os.environ["KEY"], ["HS256"])""",
    fix="Switches verification on, where the call already has a key and algorithms.",
)

SECRET = Rule(
    "PYTHON-SECRET-001",
    "Hard-coded secret",
    798,
    "medium",
    "Whoever can read the source, or its history, has the secret. Its value is masked in every report.",
    "Replace the secret, since it has been seen, and read the new one from the environment or a vault.",
    unsafe="""app.config["SECRET_KEY"] = "k8Jq2mVx7Lw4\"""",
    safe="""app.config["SECRET_KEY"] = os.environ["SECRET_KEY"]""",
)

DEBUG = Rule(
    "PYTHON-DEBUG-001",
    "Debug mode",
    489,
    "medium",
    "Debug pages show source and settings, and Werkzeug's runs code.",
    "Switch it off, or read it from the environment.",
    unsafe="""app.run(debug=True)""",
    safe="""app.run(debug=os.environ.get("DEBUG") == "1")""",
    fix="Switches debug mode off.",
)
