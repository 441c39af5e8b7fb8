"""Runs a statement in Sail, whose server is a part of this process, and prints its rows: sail.py TABLES STATEMENT [TABLE...]"""

import importlib
import sys
import time

# The type checker runs where these are not installed.
server = importlib.import_module("pysail.spark").SparkConnectServer(ip="127.0.0.1")
sessions = importlib.import_module("pyspark.sql").SparkSession.builder
directory, statement, *tables = sys.argv[1:]
server.start()
spark = sessions.remote(f"sc://127.0.0.1:{server.listening_address[1]}").getOrCreate()
for table in tables:
    spark.read.parquet(f"{directory}/{table}/").createOrReplaceTempView(table)
spark.sql("select 1").collect()
wall, cpu = time.monotonic(), time.process_time()
rows = spark.sql(statement).collect()
print("Seconds without start-up:", time.monotonic() - wall, time.process_time() - cpu, file=sys.stderr)
for row in rows:
    print(*row, sep="\t")
spark.stop()
server.stop()
