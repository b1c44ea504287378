"""Users, an organisation, repositories with content, and the tester's own settings and tokens."""

import base64
import time

from benchmarks.seeds.client import Client, Entries, Logins, entries

REPOSITORIES = ("/repos/tester/test", "/repos/acme/site")
OF_SITE = """admin/users admin/orgs admin/emails admin/unadopted user user/settings user/emails user/keys
user/gpg_keys user/applications/oauth2 user/starred user/subscriptions user/following user/followers
user/blocks user/stopwatches user/times user/actions/variables user/orgs user/teams users/tester/tokens
users/alice/keys users/alice/tokens orgs/acme/teams orgs/acme/members orgs/acme/public_members
orgs/acme/labels orgs/acme/blocks orgs/acme/actions/variables orgs/acme/actions/secrets teams/2/members
teams/2/repos notifications?all=true"""
OF_REPOSITORY = """branches tags commits contents labels milestones?state=all issues?state=all issues/comments
issues/1/reactions issues/1/assets issues/1/dependencies releases collaborators keys topics wiki/pages
branch_protections tag_protections actions/variables actions/secrets"""
# Logging in, and the indexers that follow a commit, move these. `units` is `units_map` in a random order.
IGNORED = ("last_login", "last_used_at", "units", "size", "language", "licenses")


def fill(client: Client) -> Logins:
    def post(path: str, **body: object) -> None:
        client.write("POST", path, body)

    alice = {"username": "alice", "email": "alice@example.test", "password": "Alice-pass-1"}
    post("/admin/users", **alice, must_change_password=False)
    client.write("PATCH", "/user/settings", {"full_name": "Tess Tester", "location": "Huế"})
    client.write("PUT", "/user/following/alice")
    post("/user/emails", emails=["second@example.test"])
    post("/user/applications/oauth2", name="dashboard", redirect_uris=["https://example.test/back"])
    post("/user/actions/variables/REGION", value="north")
    post("/orgs", username="acme")
    post("/orgs/acme/teams", name="editors", permission="write", units=["repo.code"])
    client.write("PUT", "/teams/2/members/alice")
    post("/orgs/acme/labels", name="urgent", color="#aa0000")
    post("/user/repos", name="test", auto_init=True, default_branch="main")
    post("/orgs/acme/repos", name="site", auto_init=True, default_branch="main")
    text = base64.b64encode(b"Keep me.\n").decode()
    for repository in REPOSITORIES:
        post(f"{repository}/contents/notes.txt", content=text, new_branch="draft")
        post(f"{repository}/labels", name="bug", color="#00aa00")
        post(f"{repository}/milestones", title="First")
        post(f"{repository}/issues", title="Keep me")
        post(f"{repository}/issues/1/comments", body="Keep me too")
        post(f"{repository}/pulls", title="Add notes", head="draft", base="main")
        post(f"{repository}/releases", tag_name="v1", target_commitish="main")
        post(f"{repository}/wiki/new", title="Home", content_base64=text)
        client.write("PUT", f"{repository}/topics/docs")
        client.write("PUT", f"{repository}/collaborators/alice", {"permission": "write"})
        client.write("PUT", "/user/starred" + repository.removeprefix("/repos"))
    token = client.write("POST", "/users/tester/tokens", {"name": "ci", "scopes": ["all"]})["sha1"]
    time.sleep(5)  # Pushes are processed in the background, and touch their repository when they are.
    as_alice = "Basic " + base64.b64encode(b"alice:Alice-pass-1").decode()
    return [("/user", {}), *(("/user", {"Authorization": value}) for value in (f"token {token}", as_alice))]


def snapshot(client: Client) -> Entries:
    paths = [f"/{path}" for path in OF_SITE.split()]
    paths += [f"{repository}/{path}" for repository in REPOSITORIES for path in OF_REPOSITORY.split()]
    for path in paths:
        yield from entries(path, client.read(path), IGNORED)
    page = 1
    while repositories := (client.read(f"/repos/search?sort=id&page={page}") or {}).get("data"):
        yield from entries("/repos", repositories, IGNORED)
        page += 1
