"""The README of a method's frozen censuses."""

from collections.abc import Mapping

TEMPLATE = """\
# Frozen censuses of method {method}

`python3 -m scripts.freeze --released BINARY` made these and this page, with the binary's own lab. Run it again after
each amendment of the method. Once the method is released they are never made again or edited: a change that fails them
has moved a published row. `tests/suite/stored/` finds every folder here, so a new one needs no code.

| in a folder | what it is |
|---|---|
| `release/` | the signed release, with its evidence unless the table says otherwise |
| `run/` | the finished run folder that it was published from |
| `unfinished/` | a copy of that run folder, taken when its probe was killed |
| `inputs/` | the files that `census.toml` frames |
| `census.toml` | the settings. The lab's name server, its root certificate and the key were given as flags |

Only some folders have more than `release/`, which keeps the repository small.

| folder | holds |
|---|---|
{rows}

The lab listened on ports 21000 to 29000, below the range from which systems hand out free ports. A test can therefore
listen on them again to finish an unfinished run. The private keys were not kept, and the timestamps are of the lab's
made-up chain. `/work/app` in a package's evidence is a path inside the sandbox.

No PyPI package is started here, since `lab index` serves made-up packages for npm only.
"""


def readme(method: int, recipes: Mapping[str, object]) -> str:
    rows = [f"| `{name}` | {' '.join(str(recipe.__doc__).split())} |" for name, recipe in recipes.items()]
    return TEMPLATE.format(method=method, rows="\n".join(rows))
