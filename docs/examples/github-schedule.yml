# A model follows the live docs once a week.
name: Quickstart with a model
on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  model:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: OWNER/REPOSITORY@COMMIT # this project's repository
        with:
          agent: claude
          repeat: 10
          args: --workers 2 --max-spend 10
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
