"""Runs each query of a Markdown page in DuckDB, and prints its rows under its heading. Usage: PAGE"""

import json
import re
import sys
from pathlib import Path

import duckdb

database = duckdb.connect()
answers = {}
for section in Path(sys.argv[1]).read_text().split("\n## ")[1:]:
    heading = section.partition("\n")[0]
    for query in re.findall(r"```sql\n(.*?)```", section, re.DOTALL):
        result = database.execute(query)
        names = [column[0] for column in result.description]
        answers[heading] = [dict(zip(names, row, strict=True)) for row in result.fetchall()]
print(json.dumps(answers))
