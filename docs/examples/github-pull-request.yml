# Replays the quickstart on every pull request. It needs no key, so it suits forks too.
name: Quickstart
on: pull_request
permissions:
  contents: read
jobs:
  replay:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: OWNER/REPOSITORY@COMMIT # this project's repository
        with:
          tasks: tasks/
          # To test the branch's pages and not the live site, build them in an earlier step:
          # args: --docs-from https://docs.example.com/=site/
