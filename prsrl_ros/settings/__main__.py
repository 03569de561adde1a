"""The settings as a page of the manual: python -m prsrl_ros.settings > docs/settings.md"""

from prsrl_ros.settings import GROUPS
from prsrl_ros.settings.files import MAX_FILE_BYTES
from prsrl_ros.settings.schema import Declaration

_INTRODUCTION = f"""# Settings

<!-- python -m prsrl_ros.settings > docs/settings.md -->

Write a setting as `name:=value` for `ros2 launch` and `prsrl`, or as a keyword in Python. Arguments
beat the file given as `config` (at most {MAX_FILE_BYTES:,} bytes), which beats a saved run's
settings, then `config/<plant>.yaml`, then the defaults in parentheses below. `prsrl launch --help`
adds each number's legal range.

```yaml
/**:
  ros__parameters:
    teacher: pid.py:Pid  # found beside this file
    per_method:
      prsrl: {{eta: 5000}}  # for that method alone
```

All the nodes of a run share its settings. `auto` leaves a value for the run to derive.
"""


def page() -> str:
    lines = [_INTRODUCTION]
    for title, declarations in GROUPS.items():
        lines += [f"## {title}\n", *map(_item, declarations), ""]
    return "\n".join(lines)


def _item(declaration: Declaration) -> str:
    rules, default = declaration.rules, declaration.default_text
    symbol = f", {rules.symbol}" * (rules.symbol not in ("", declaration.name))
    value = default and f" (`{default}`{rules.unit and f' {rules.unit}'})"
    choices = f" ({declaration.range})" * bool(rules.choices)
    notes = " It can be changed live." * rules.live + " A file cannot set it." * rules.argument_only
    return f"- `{declaration.name}`{symbol}{value}: {rules.description}{choices}.{notes}"


if __name__ == "__main__":
    print(page(), end="")
