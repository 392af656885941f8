"""What real projects need: services, secrets, unreleased packages, files and variables."""

import zipfile

from tests.support import images
from tests.support.mock_hosts import MockHost, Reply

SECRET = "sk-test-5f1d0c9e77aa"
MODULE = """\
import os, socket, urllib.request, six
with socket.create_connection(("localhost", 6379)) as db:
    db.sendall(b"INCR runs\\r\\n")
    print("runs", db.recv(99).decode())
key = {"Authorization": "Bearer " + os.environ["ACME_KEY"]}
print(urllib.request.urlopen(urllib.request.Request(os.environ["ACME_URL"], headers=key)).read())
"""


def wheel(project, name):
    path = project.write(f"dist/{name}-9.0-py3-none-any.whl", "")
    with zipfile.ZipFile(path, "w") as archive:
        info = f"{name}-9.0.dist-info"
        archive.writestr(f"{name}.py", MODULE)
        archive.writestr(
            f"{info}/METADATA",
            f"Metadata-Version: 2.1\nName: {name}\nVersion: 9.0\nRequires-Dist: six\n",
        )
        archive.writestr(
            f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        archive.writestr(f"{info}/RECORD", "")


def echo_if_authorised(request):
    given = request.headers["Authorization"]
    return Reply(given.encode(), 200 if given == f"Bearer {SECRET}" else 401)


def test_a_service_a_secret_and_an_unreleased_wheel_together(project):
    wheel(project, "acme_unreleased")
    wheel(project, "acme_unused")
    with MockHost() as api:
        api.routes["/me"] = echo_if_authorised
        project.task(
            packages=["../dist/*.whl"],
            services={
                "db": {
                    "image": images.build(images.REDIS),
                    "command": "redis-server --save ''",
                    "ready": "redis-cli ping",
                }
            },
            secrets={"ACME_KEY": {"hosts": [api.entry]}},
            env={"ACME_URL": api.url("/me")},
            replay=["pip install acme-unreleased", "python -m acme_unreleased", "env"],
            success={"expect_output": {"contains": ["runs :1", "Bearer"]}},
        )
        env = {
            "ACME_KEY": SECRET,
            "CALLERS_OWN": "private-1",
            "SSL_CERT_FILE": str(api.write_bundle(project.root / "ca.pem")),
        }
        ran = project.run("--secret", "ACME_KEY", "--repeat", "2", "--workers", "1", "-v", env=env)
    assert ran.results["tasks"][0]["passes"] == 2, ran.output
    run = ran["task"]
    assert {(each["name"], each["given"]) for each in run["downloads"]} == {
        ("acme-unreleased", True),
        ("six", False),
    }
    assert [note for note in run["notes"] if "given package" in note] == [
        "Nothing asked for the given package acme_unused-9.0-py3-none-any.whl."
    ]
    written = ran.output + "".join(path.read_text() for path in project.out.rglob("*.*"))
    assert SECRET not in written
    assert "private-1" not in written


def test_a_secret_is_not_given_without_a_grant(project):
    project.task(secrets={"ACME_KEY": {"hosts": ["api.test"]}}, replay=["touch done"])
    run = project.run(env={"ACME_KEY": SECRET})["task"]
    assert run["classification"] == "harness_error"
    assert "--secret ACME_KEY" in run["reason"]


def test_a_service_that_is_not_there_for_the_reader_is_a_harness_error_with_its_log(project):
    def task(name, steps="touch done", **service):
        services = {"db": {"image": images.build(images.REDIS)} | service}
        project.task(name, services=services, replay=[steps], budgets={"max_command_seconds": 4})

    task("never-ready", ready="false")
    task("crashes", command=["redis-server", "--no-such-option"])
    task("dies-later", "echo shutdown >/dev/tcp/127.0.0.1/6379; sleep 2; false")
    ran = project.run("--workers", "3")
    assert [run["classification"] for run in ran.runs] == ["harness_error"] * 3
    assert "Ready to accept connections" in ran["never-ready"]["reason"]
    assert "no-such-option" in ran["crashes"]["reason"]


def test_a_copied_folder_leaves_out_the_check_and_follows_no_link(project, tmp_path):
    (tmp_path / "private").write_text("private")
    (project.root / "link").symlink_to(tmp_path / "private")
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/private").write_text("private")
    (project.root / "door").symlink_to("../folder")
    project.write("check.sh", "test -f done\n")
    project.write("data/people.csv", "Ada\n")
    steps = [
        "grep Ada all/data/people.csv",
        "! cat all/link",
        "! ls all/tasks/task.yaml",
        "! ls all/check.sh",
        "! grep -r private .",
        "! ls all/.git",
        "touch done",
    ]
    project.task(files={"all": ".."}, replay=steps, success={"file": "../check.sh"})
    ran = project.run()
    assert ran.status == 0, ran.output


def test_doctor_shows_the_isolation(project):
    project.task(replay=["true"])
    ran = project.qs("doctor", env={"ANTHROPIC_API_KEY": SECRET})
    assert ran.status == 0, ran.output
    assert "ok   there is no route past the gateway" in ran.output
    assert "claude: ANTHROPIC_API_KEY" in ran.output
    assert SECRET not in ran.output


def test_prove_finds_a_check_that_proves_nothing(project):
    project.task("sound", replay=["touch done"])
    project.task("vacuous", replay=["touch done"], check="test -d /tmp")
    assert project.qs("validate", "--prove", "tasks/sound.yaml").status == 0
    ran = project.qs("validate", "--prove", "tasks/vacuous.yaml")
    assert ran.status == 1
    assert "passes on an untouched workspace" in ran.output
