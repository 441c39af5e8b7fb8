"""Prints, as JSON, the rows that DuckDB gives for each statement in a JSON file."""

import json
import sys

import duckdb

with open(sys.argv[1], encoding="utf-8") as statements:
    json.dump([duckdb.sql(statement).fetchall() for statement in json.load(statements)], sys.stdout, default=str)
