"""The Docker engine, and the containers that one invocation makes in it."""

from __future__ import annotations

import contextlib
import secrets
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from typing import IO, Any

import docker
from docker.constants import DEFAULT_DOCKER_API_VERSION
from docker.errors import APIError, DockerException
from requests import RequestException

from quickstarted.background import in_background
from quickstarted.errors import HarnessError
from quickstarted.sandbox.docker.locks import SessionLock
from quickstarted.sandbox.docker.stream import Stream

ROLE = "quickstarted.role"
SESSION = "quickstarted.session"
_TIMEOUT = 300
_REMOVAL_SECONDS = 30
_GRACE_SECONDS = 0.05  # an exit takes less, and a kill costs more than an exit


class EngineError(HarnessError):
    """The engine refused a call, or is gone."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


@contextlib.contextmanager
def engine_call(doing: str, ignore: tuple[int, ...] = ()) -> Iterator[None]:
    """Turn the SDK's failures into a sentence; `ignore` lists harmless HTTP statuses."""
    try:
        yield
    except APIError as error:
        if error.status_code not in ignore:
            message = f"Docker could not {doing}: {error.explanation}"
            raise EngineError(message, error.status_code) from error
    except (DockerException, RequestException) as error:
        raise EngineError(f"The Docker engine stopped answering when asked to {doing}.") from error


class Engine:
    """A connection for each thread. Closing it ends every container that is not kept."""

    def __init__(self) -> None:
        self.session = secrets.token_hex(6)
        self._local = threading.local()
        self._version: str = DEFAULT_DOCKER_API_VERSION
        self._live: set[Container] = set()
        self._closed = False
        self._lock: SessionLock | None = None
        self._locking = threading.Lock()
        try:
            about = self.connect().version(api_version=False)
        except (DockerException, RequestException) as error:
            denied = "PermissionError" in str(error)
            raise EngineError(
                "This user may not use the Docker engine: join the docker group, or set "
                "DOCKER_HOST to a rootless engine."
                if denied
                else "No Docker engine answers: start Docker, or point DOCKER_HOST at one."
            ) from error
        self._version = about["ApiVersion"]
        # Podman does not remove a relay by itself while the sandbox that joined it is still there.
        self.removes_unattended = any(c["Name"] == "Engine" for c in about.get("Components") or ())

    def connect(self) -> docker.APIClient:
        api: docker.APIClient = docker.from_env(version=self._version, timeout=_TIMEOUT).api
        api.trust_env = False  # a company's proxy and CA bundle are not for the engine
        return api

    @property
    def api(self) -> docker.APIClient:
        if not hasattr(self._local, "api"):
            self._local.api = self.connect()
        api: docker.APIClient = self._local.api
        return api

    def create(
        self,
        image: str,
        role: str,
        *,
        host: Mapping[str, Any],
        kept: bool = False,
        labels: Mapping[str, str] | None = None,
        **config: Any,
    ) -> Container:
        """Create a container with no capabilities and no log, unless `host` says otherwise.

        `host` goes to the SDK's `create_host_config` and `config` to its `create_container`; a
        capitalised key of `host` is a field of the API for which the SDK has no argument.
        One that is not `kept` is tied to this process: its stdin closes when we detach or die,
        and it is removed when its first process ends.
        """
        with self._locking:
            self._lock = self._lock or SessionLock(self.session)
        defaults = {"auto_remove": not kept, "cap_drop": ["ALL"], "log_config": {"type": "none"}}
        fields = {key: value for key, value in host.items() if key[0].isupper()}
        arguments = {key: value for key, value in host.items() if key not in fields}
        with engine_call(f"create the {role} container"):
            host_config = self.api.create_host_config(**{**defaults, **arguments})
            host_config.update(fields)
            made = self.api.create_container(
                image,
                stdin_open=True,
                detach=kept,
                labels={**(labels or {}), ROLE: role, SESSION: self.session},
                host_config=host_config,
                use_config_proxy=False,
                stop_signal="SIGKILL",
                healthcheck={"test": ["NONE"]},
                **config,
            )
        container = Container(self, made["Id"], role)
        self._live.add(container)
        if self._closed:
            container.remove()
            raise EngineError("The run was stopped.")
        return container

    def describe(self) -> str:
        with engine_call("describe itself"):
            about = self.api.version()
        return (
            f"engine {about['Version']}, API {about['ApiVersion']}, {about['Os']}/{about['Arch']}"
        )

    def info(self) -> dict[str, Any]:
        with engine_call("describe itself"):
            return dict(self.api.info())

    def labelled(self, label: str) -> list[dict[str, Any]]:
        """The containers with `label` or `label=value`, stopped ones too, the newest first."""
        with engine_call("list containers"):
            return list(self.api.containers(all=True, filters={"label": label}))

    def release(self, container: Container) -> None:
        """Let a container outlive this invocation."""
        self._live.discard(container)

    def stop(self) -> None:
        """Remove every container that is not kept, and make no more."""
        self._closed = True
        with contextlib.suppress(EngineError):
            remove_all(list(self._live))

    def end_containers(self) -> None:
        """Like `stop`, but the engine may still be deleting a dead container's files."""
        self._closed = True
        with contextlib.suppress(EngineError), ThreadPoolExecutor(16) as pool:
            list(pool.map(Container.end, [each for each in list(self._live) if not each.is_dead]))

    def close(self) -> None:
        self.end_containers()
        if self._lock:
            left = list(self._live)
            in_order = all(container.is_dead for container in left)
            self._lock.release(left_something=bool(left), in_order=in_order)

    def __enter__(self) -> Engine:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Container:
    def __init__(self, engine: Engine, container_id: str, role: str) -> None:
        self.engine = engine
        self.id = container_id
        self.role = role
        self._stream: Stream | None = None

    def attach(self) -> Stream:
        """Attach to the first process. Do so before `start`, to miss nothing."""
        streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
        with engine_call(f"attach to the {self.role} container"):
            self._stream = Stream(self.engine.api.attach_socket(self.id, params=streams))
        return self._stream

    def start(self) -> None:
        with engine_call(f"start the {self.role} container"):
            self.engine.api.start(self.id)

    def open(self, command: Sequence[str], **options: Any) -> tuple[str, Stream]:
        """Start another process, and return its id and its streams."""
        api = self.engine.api
        with engine_call(f"run a command in the {self.role} container"):
            process = api.exec_create(self.id, list(command), stdin=True, **options)["Id"]
            tty = options.get("tty", False)
            return process, Stream(api.exec_start(process, tty=tty, socket=True))

    def run(self, script: str, user: str = "") -> tuple[int, str]:
        """Run a short script of our own to its end, and return its status and output."""
        api = self.engine.api
        with engine_call(f"run a command in the {self.role} container"):
            process = api.exec_create(self.id, ["sh", "-c", script], user=user)["Id"]
            output = api.exec_start(process).decode(errors="replace")
            return api.exec_inspect(process)["ExitCode"], output

    def put(self, folder: str, tar: IO[bytes] | bytes) -> None:
        with engine_call(f"copy files into the {self.role} container"):
            self.engine.api.put_archive(self.id, folder, tar)

    def get(self, path: str) -> Iterator[bytes]:
        """Yield a tar archive of `path`."""
        with engine_call(f"copy {path} out of the {self.role} container"):
            yield from self.engine.api.get_archive(self.id, path)[0]

    def inspect(self) -> dict[str, Any]:
        with engine_call(f"inspect the {self.role} container"):
            return dict(self.engine.api.inspect_container(self.id))

    def ask_to_exit(self) -> None:
        """Tell the first process to end, without waiting. Someone must be reading its stream."""
        if self._stream and self.engine.removes_unattended:
            self._stream.ask_to_exit()
        elif self._stream:
            self._stream.disconnect()

    @property
    def is_dead(self) -> bool:
        """Whether the engine has shown that all its processes are gone, after `ask_to_exit`."""
        return bool(self._stream and self._stream.exited and self._stream.exited.done())

    def end(self, seconds: float = _GRACE_SECONDS) -> None:
        """Return once its processes are gone: by themselves within that time, or else by force.

        Deleting its files takes the engine far longer, and goes on without us.
        """
        exited = self._stream and self._stream.exited
        if not exited:
            self.remove()
        elif not wait([exited], seconds).done:
            removal = in_background(self.remove)
            wait([exited, removal], return_when=FIRST_COMPLETED)
            if not exited.done():
                removal.result()

    def remove(self) -> None:
        """Kill and remove it, and return once it is gone."""
        deadline = time.monotonic() + _REMOVAL_SECONDS
        with engine_call(f"remove the {self.role} container", ignore=(404,)):
            while True:
                try:
                    self.engine.api.remove_container(self.id, force=True, v=True)
                    break
                except APIError as error:
                    # The engine is removing it already or, in Podman, one that depends on it.
                    if error.status_code == 404 or time.monotonic() > deadline:
                        raise
                    time.sleep(0.005)
        self.engine.release(self)
        if self._stream:
            self._stream.disconnect()


def remove_all(containers: Iterable[Container]) -> None:
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(Container.remove, containers))
