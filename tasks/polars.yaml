name: polars
goal: >
  With Polars, in the virtual environment in .venv, add up the amounts in sales.csv for each
  city. Write the result to totals.csv, with the columns city and amount.
docs:
  entrypoint: https://docs.pola.rs/user-guide/getting-started/
setup:
  - python3 -m venv .venv
  - printf 'city,amount\nOslo,3\nLima,5\nOslo,4\n' > sales.csv
replay:
  - .venv/bin/pip install polars
  - |
    .venv/bin/python - <<'PY'
    import polars as pl

    sales = pl.read_csv("sales.csv")
    sales.group_by("city").agg(pl.col("amount").sum()).write_csv("totals.csv")
    PY
success:
  script: |
    .venv/bin/python -c 'import polars'
    totals=$(sort totals.csv | tr '\n' ' ')
    [ "$totals" = "Lima,5 Oslo,7 city,amount " ] || qs_fail "totals.csv holds: $totals"
