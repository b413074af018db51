"""Only a server on this computer's loopback address is ever asked."""

import json
from functools import partial
from hashlib import sha256
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

import hvacbench
from hvacbench import InputError

PUBLIC = sorted((Path(__file__).parents[2] / "configs" / "public").glob("*.yaml"))
TABLE = ("x,kw\n" + "".join(f"{row},{row * row % 7}\n" for row in range(40))).encode()
HASH = sha256(TABLE).hexdigest()


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path not in ("/cut.csv", "/huge.csv", "/away.csv"):
            return super().do_GET()
        self.send_response(302 if self.path == "/away.csv" else 200)
        self.send_header("Location", (Path(self.directory) / "log 1.csv").as_uri())
        self.send_header("Content-Length", str(10**10 if self.path == "/huge.csv" else len(TABLE)))
        self.end_headers()
        return self.wfile.write(b"0" * 2**17 if self.path == "/huge.csv" else TABLE[:20])

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(tmp_path, monkeypatch):
    monkeypatch.setenv("HVACBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "log 1.csv").write_bytes(TABLE)
    servers = []

    def start(folder=tmp_path):
        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)))
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def config(path):
    return {"data": {"path": path, "target": "kw", "inputs": ["x"]}, "models": ["linear"]}


def test_a_file_is_shown_then_fetched_once_and_its_address_is_recorded(serve, cli_process, tmp_path):
    server = serve()
    source = {"url": f"{server.url}/log%201.csv", "sha256": HASH}
    (tmp_path / "c.yaml").write_text(json.dumps(config(source)), encoding="utf-8")
    done = cli_process("check", "c.yaml", "--json")
    assert source["url"] in done.stderr and json.loads(done.stdout)["rows"]["used"] == 40
    manifest = hvacbench.run(tmp_path / "c.yaml", jobs=1).manifest
    assert (manifest["config"]["data"]["path"], manifest["source"], len(server.asked)) == (source, "log 1.csv", 1)
    (tmp_path / "cache" / HASH).write_bytes(b"x,kw\n1,2\n")
    assert len(hvacbench.check(tmp_path / "c.yaml").dataset.table) == 40


@pytest.mark.parametrize(
    ("name", "digest", "message"),
    [
        ("log%201.csv", "a" * 64, "does not have the SHA-256"),
        ("cut.csv", HASH, "was cut"),
        ("absent.csv", HASH, "answers 404"),
        ("huge.csv", HASH, "over the limit of 2 GB"),
        ("away.csv", HASH, "cannot download"),
    ],
)
def test_a_bad_download_gets_one_message_and_is_not_kept(serve, tmp_path, name, digest, message):
    with pytest.raises(InputError, match=message):
        hvacbench.check(config({"url": f"{serve().url}/{name}", "sha256": digest}))
    assert not list((tmp_path / "cache").iterdir())


def test_no_network(serve):
    server = serve()
    server.shutdown()
    server.server_close()
    with pytest.raises(InputError, match="no network"):
        hvacbench.check(config({"url": f"{server.url}/log.csv", "sha256": HASH}))


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ({"url": "file:///log.csv", "sha256": HASH}, "only http and https"),
        ({"url": "ftp://127.0.0.1/log.csv", "sha256": HASH}, "only http and https"),
        ({"url": "http://me:secret@127.0.0.1/log.csv", "sha256": HASH}, "password"),
        ("http://127.0.0.1/log.csv", "sha256: HASH"),
    ],
)
def test_other_addresses_are_refused_with_the_config(path, message):
    with pytest.raises(InputError, match=message):
        hvacbench.load_config(config(path))


@pytest.mark.parametrize("path", PUBLIC, ids=lambda path: path.stem)
def test_each_public_table_is_read_as_published(serve, real_data, tmp_path, path):
    text = path.read_text(encoding="utf-8")
    assert "Credit:" in text and "Licence:" in text
    local = text.replace("https://raw.githubusercontent.com", serve(real_data / "published").url)
    assert "https://" not in local
    (tmp_path / path.name).write_text(local, encoding="utf-8")
    dataset = hvacbench.check(tmp_path / path.name).dataset
    assert len(dataset.table) > 100 and "leak" not in {finding.name for finding in dataset.findings}
    if "nist" not in path.name:
        assert hvacbench.check(tmp_path / path.name, real_data / "published").dataset.table.equals(dataset.table)
