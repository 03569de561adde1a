"""The settings as a page of the manual: python -m prsrl_ros.settings > docs/settings.md"""

from prsrl_ros.settings import GROUPS
from prsrl_ros.settings.files import MAX_FILE_BYTES
from prsrl_ros.settings.schema import Declaration

_INTRODUCTION = f"""# Settings

<!-- Made from the declarations by: python -m prsrl_ros.settings > docs/settings.md -->

A setting is `name:=value` for `ros2 launch` and for `prsrl`, `-p name:=value` for a node, and a
keyword in Python. `9e-3`, `6` and `[1, 2]` mean the same by every route. A misspelt name is
refused with the nearest one, and a run saves every effective value in its `settings.yaml`.

Later sources beat earlier ones:

1. the defaults below;
2. the plant's own, in `config/<plant>.yaml`;
3. the saved run's, with `resume` or `deploy`;
4. the file given as `config:=FILE`, of at most {MAX_FILE_BYTES:,} bytes;
5. arguments.

```yaml
/**:                      # or a node's name; a plain list of settings works too
  ros__parameters:
    sigma: 9e-3
    teacher: pid.py:Pid   # looked for beside this file
    per_method:
      prsrl: {{eta: 5000}}  # for that method alone
```

All the nodes of a run share its settings, so a section for one of them counts for all. `auto`
leaves a value to be derived from the teacher's first episodes.
"""


def page() -> str:
    lines = [_INTRODUCTION]
    for title, declarations in GROUPS.items():
        lines += [f"## {title}\n", "| name | type | default | meaning |", "|---|---|---|---|"]
        lines += [*map(_row, declarations), ""]
    return "\n".join(lines)


def _row(declaration: Declaration) -> str:
    rules, default = declaration.rules, declaration.default_text
    symbol = f" ({rules.symbol})" if rules.symbol not in ("", declaration.name) else ""
    notes = ". Can be changed live" * rules.live + ". Never from a file" * rules.argument_only
    cells = (f"`{declaration.name}`{symbol}", declaration.kind, default and f"`{default}`")
    return f"| {' | '.join(cells)} | {declaration.help}{notes}. |"


if __name__ == "__main__":
    print(page(), end="")
