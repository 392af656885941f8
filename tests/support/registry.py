"""Images for a registry of a test's own: the routes that a pull asks for, and a small system."""

import contextlib
import functools
import hashlib
import io
import json
import secrets
import tarfile
import threading
from http.server import ThreadingHTTPServer

from quickstarted.sandbox.docker.engine import Engine
from tests.support import images, mock_hosts
from tests.support.mock_hosts import Reply

_OCI = "application/vnd.oci.image"

# /mini/small is BusyBox, and /mini/pg is PostgreSQL and curl: far less to pull than Debian.
_MINI = r"""
RUN mkdir /etc/postgresql-common \
 && echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.conf \
 && apt-get install --no-install-recommends busybox-static postgresql-17 \
      -o Dpkg::Options::=--force-confold
RUN mkdir -p /mini/small/bin /mini/small/etc /mini/pg && mkdir -m 1777 /mini/small/tmp \
 && cp /usr/bin/busybox /mini/small/bin && cp /etc/passwd /etc/group /mini/small/etc \
 && for name in $(busybox --list | grep -vx busybox); do ln -s busybox /mini/small/bin/$name; done \
 && cd /usr/lib/postgresql/17 \
 && programs="$PWD/bin/postgres $PWD/bin/initdb $PWD/bin/psql $PWD/bin/pg_isready /usr/bin/curl" \
 && cp -rL --parents $programs $(ldd $programs | grep -o '/lib[^ :]*\.so[^ ]*' | sort -u) \
      $PWD/lib/plpgsql.so $PWD/lib/dict_snowball.so /usr/share/postgresql/17 /mini/pg \
 && mkdir -p /mini/pg/usr/share/zoneinfo \
 && cp -L /usr/share/zoneinfo/UTC /mini/pg/usr/share/zoneinfo
"""
PATH = "PATH=/bin:/usr/bin:/usr/lib/postgresql/17/bin"


@functools.cache
def layer(name):
    """The tar archive of `small`, which is BusyBox, or of `pg`, which goes on top of it."""
    with Engine() as engine:
        container = engine.create(images.build(_MINI), "mock", host={}, command=["true"])
        return b"".join(container.get(f"/mini/{name}/."))


def tiny_layer():
    """A layer that no other image has."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.addfile(tarfile.TarInfo(secrets.token_hex(8)))
    return archive.getvalue()


@contextlib.contextmanager
def on_loopback():
    """A server with `routes`, `requests` and an `address`. An engine pulls from it without TLS."""
    with ThreadingHTTPServer(("127.0.0.1", 0), mock_hosts._Handler) as server:
        server.routes, server.requests = {"/v2/": Reply(b"{}")}, []
        server.fallback, server.address = Reply(status=404), f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


def image_routes(name, layers, tag="latest", architecture=None, **config):
    """The routes of `name:tag`."""
    routes = {"/v2/": Reply(b"{}")}

    def blob(kind, data):
        digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
        routes[f"/v2/{name}/blobs/{digest}"] = Reply(data)
        return {"mediaType": f"{_OCI}.{kind}", "size": len(data), "digest": digest}

    parts = [blob("layer.v1.tar", data) for data in layers]
    about = {
        "os": "linux",
        "architecture": architecture or Engine().api.version()["Arch"],
        "config": config,
        "rootfs": {"type": "layers", "diff_ids": [part["digest"] for part in parts]},
    }
    manifest = {
        "schemaVersion": 2,
        "mediaType": f"{_OCI}.manifest.v1+json",
        "config": blob("config.v1+json", json.dumps(about).encode()),
        "layers": parts,
    }
    digest = blob("manifest.v1+json", data := json.dumps(manifest).encode())["digest"]
    headers = {"Content-Type": manifest["mediaType"], "Docker-Content-Digest": digest}
    for reference in (tag, digest):
        routes[f"/v2/{name}/manifests/{reference}"] = Reply(data, headers=headers)
    return routes
