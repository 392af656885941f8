"""Images for a registry of a test's own: the routes that a pull asks for, and a small system."""

import functools
import hashlib
import json

from quickstarted.sandbox.docker.engine import Engine
from tests.support import images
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


def image_routes(name, layers, **config):
    """The routes of `name:latest`."""
    routes = {"/v2/": Reply(b"{}")}

    def blob(kind, data):
        digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
        routes[f"/v2/{name}/blobs/{digest}"] = Reply(data)
        return {"mediaType": f"{_OCI}.{kind}", "size": len(data), "digest": digest}

    parts = [blob("layer.v1.tar", data) for data in layers]
    about = {
        "os": "linux",
        "architecture": Engine().api.version()["Arch"],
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
    for reference in ("latest", digest):
        routes[f"/v2/{name}/manifests/{reference}"] = Reply(data, headers=headers)
    return routes
