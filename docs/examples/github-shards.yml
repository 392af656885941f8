# One sweep on four runners, merged into one report and one verdict.
name: Quickstart sweep
on: workflow_dispatch
permissions:
  contents: read
jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: OWNER/REPOSITORY@COMMIT # this project's repository
        continue-on-error: true # the merge gives the verdict, and fails if a shard is missing
        with:
          agent: claude
          repeat: 20
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
          args: --max-spend 10 # for each shard
          artifact: shard-${{ matrix.shard }}
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
      - uses: OWNER/REPOSITORY@COMMIT
        with:
          merge: shards
