"""Prints the rank, endpoint, state and reason of each row that `datasets` loads. Usage: PATH [CONFIG]"""

import json
import sys

import datasets

rows = datasets.load_dataset(*sys.argv[1:], split="train")
print(json.dumps([[row.get(key) for key in ("rank", "endpoint", "state", "reason")] for row in rows]))
