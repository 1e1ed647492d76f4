"""Just enough of the Hub's API, on loopback, for the real client to push to and load from."""

import base64
import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import yaml

REPOSITORY = r"([\w.-]+/[\w.-]+)"


def digest(content):
    return hashlib.sha1(content).hexdigest()


class Handler(BaseHTTPRequestHandler):
    """`server.commits` holds, for each repository, its files after each commit."""

    def create(self):
        request = json.loads(self.body)
        name = f"{request['organization']}/{request['name']}"
        self.server.commits.setdefault(name, [{}])
        self.reply({"url": f"{self.server.url}/{name}"})

    def validate(self):
        yaml.safe_load(json.loads(self.body)["content"].split("---")[1])
        self.reply({})

    def preupload(self, name):
        files = json.loads(self.body)["files"]
        self.reply({"files": [{"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in files]})

    def commit(self, name):
        added = [line["value"] for line in map(json.loads, self.body.splitlines()) if line["key"] == "file"]
        commits = self.server.commits[name]
        commits.append(commits[-1] | {file["path"]: base64.b64decode(file["content"]) for file in added})
        self.reply({"commitUrl": f"{self.server.url}/{name}/commit/{self.head(name)}", "commitOid": self.head(name)})

    def info(self, name):
        self.reply({"id": name, "sha": self.head(name), "siblings": [{"rfilename": p} for p in self.files(name)]})

    def tree(self, name):
        files = self.files(name).items()
        self.reply([{"type": "file", "path": path, "size": len(data), "oid": digest(data)} for path, data in files])

    def download(self, name, path):
        headers = {"X-Repo-Commit": self.head(name)}
        if (content := self.files(name).get(path)) is None:
            self.reply(b"", 404, {**headers, "X-Error-Code": "EntryNotFound"})
        else:
            self.reply(content, 200, {**headers, "ETag": f'"{digest(content)}"'})

    ROUTES = {
        "/api/repos/create": create,
        "/api/validate-yaml": validate,
        rf"/api/models/{REPOSITORY}/preupload/\w+": preupload,
        rf"/api/models/{REPOSITORY}/commit/\w+": commit,
        rf"/api/models/{REPOSITORY}(?:/revision/\w+)?": info,
        rf"/api/models/{REPOSITORY}/tree/\w+": tree,
        rf"/{REPOSITORY}/resolve/\w+/(.+)": download,
    }

    def route(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        for pattern, answer in self.ROUTES.items():
            if found := re.fullmatch(pattern, unquote(urlsplit(self.path).path)):
                return answer(self, *found.groups())
        return self.reply(b"", 404, {"X-Error-Code": "EntryNotFound"})

    do_GET = do_HEAD = do_POST = route

    def files(self, name):
        return self.server.commits[name][-1]

    def head(self, name):
        return digest(f"{name} {len(self.server.commits[name])}".encode())

    def reply(self, content, status=200, headers=None):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {**(headers or {}), "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.commits, server.url = {}, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
