"""Prints the rows that each reader counts in each Parquet file, and the columns with no description. Usage: FOLDER"""

import json
import sys
from pathlib import Path

import datasets
import duckdb
import pandas
import polars
import pyarrow.parquet

tables = {}
for path in sorted(Path(sys.argv[1]).glob("*.parquet")):
    rows = [
        len(duckdb.read_parquet(str(path)).to_arrow_table()),
        len(polars.read_parquet(path)),
        len(pandas.read_parquet(path)),
    ]
    # This loader refuses a table with no rows.
    if rows[0] > 0:
        rows.append(len(datasets.Dataset.from_parquet(str(path))))
    fields = pyarrow.parquet.read_schema(path)
    undescribed = [field.name for field in fields if not (field.metadata or {}).get(b"description")]
    tables[path.stem] = {"rows": rows, "undescribed": undescribed}
print(json.dumps(tables))
