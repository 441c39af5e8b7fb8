"""Runs a statement in DuckDB and prints its rows: rows.py TABLES STATEMENT [TABLE...]"""

import importlib
import sys
import time

duckdb = importlib.import_module("duckdb")  # The type checker runs where DuckDB is not installed.
directory, statement, *tables = sys.argv[1:]
duckdb.execute("set enable_progress_bar = false")
for table in tables:
    duckdb.read_parquet(f"{directory}/{table}/*.parquet").create_view(table)
wall, cpu = time.monotonic(), time.process_time()
rows = duckdb.execute(statement).fetchall()
print("Seconds without start-up:", time.monotonic() - wall, time.process_time() - cpu, file=sys.stderr)
for row in rows:
    print(*row, sep="\t")
