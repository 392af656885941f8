# Our README, as far as it goes without Docker. Build the wheel first: `uv build --wheel`.
name: own-quickstart
goal: >
  Install quickstarted, and write a valid task named start for the README.md in this folder.
docs:
  entrypoint: ../../README.md
packages: [../../dist/*.whl]
files:
  README.md: ../hello.md
replay:
  from: docs
  sections: [Install]
  replace: {"<source>": quickstarted-runner}
success:
  script: |
    ~/.qs/bin/qs plan tasks/start.yaml --json > /tmp/plan
    grep -q 'pip install tabulate' /tmp/plan || qs_fail "the plan is: $(cat /tmp/plan)"
