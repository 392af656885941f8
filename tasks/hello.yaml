name: hello
goal: Print the table of planets and their moons, as the docs describe.
docs:
  entrypoint: hello.md
replay:
  from: docs
success:
  expect_output:
    matches: "^Mars +2$"
