"""Downloads a dataset into the cache of `huggingface_hub`, and prints where it is. Usage: OWNER/NAME"""

import sys

import huggingface_hub

print(huggingface_hub.snapshot_download(sys.argv[1], repo_type="dataset"))
