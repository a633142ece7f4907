"""Prints the rank, endpoint, state and reason of each record that `mlcroissant` loads. Usage: FILE RECORD_SET"""

import json
import sys

import mlcroissant

path, record_set = sys.argv[1:]
rows = [
    [record.get(f"{record_set}/{key}") for key in ("rank", "endpoint", "state", "reason")]
    for record in mlcroissant.Dataset(jsonld=path).records(record_set)
]
# It gives text as bytes.
print(json.dumps(rows, default=bytes.decode))
