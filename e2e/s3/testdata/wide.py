"""Writes a table whose two narrow columns have a wide one between them, as Parquet and as ORC, and one of a large row group."""
import random
import sys

import pyarrow as pa
from pyarrow import orc, parquet

numbers = list(range(40_000))
noise = random.Random(1)
table = pa.table({"first": numbers, "wide": [noise.randbytes(500) for _ in numbers], "last": numbers})
parquet.write_table(table, sys.argv[1] + "/wide.parquet", row_group_size=10_000)
orc.write_table(table, sys.argv[1] + "/wide.orc", batch_size=10_000, stripe_size=1 << 20)
tall = pa.table({name: [noise.randbytes(500) for _ in numbers] for name in ("a", "b")})
parquet.write_table(tall.append_column("first", [numbers]), sys.argv[1] + "/tall.parquet")
