"""Writes config.toml, with each key's description as its comment."""

import inspect
import json
import textwrap
from collections.abc import Iterator

import msgspec

from trilatch.config.section import Section

WIDTH = 110


def render(config: Section) -> str:
    return "\n".join(_table(config, ())) + "\n"


def _table(section: Section, path: tuple[str, ...]) -> Iterator[str]:
    yield from _comment(inspect.getdoc(section) or "")
    if path:
        yield f"[{'.'.join(path)}]"
    layout = msgspec.inspect.type_info(type(section))
    assert isinstance(layout, msgspec.inspect.StructType)
    tables = {}
    for field in layout.fields:
        value = getattr(section, field.name)
        if isinstance(value, Section):
            tables[field.name] = value
        else:
            yield from _key(field, value)
    for name, table in tables.items():
        yield ""
        yield from _table(table, (*path, name))


def _key(field: msgspec.inspect.Field, value: object) -> Iterator[str]:
    about = (field.type.extra_json_schema or {}) if isinstance(field.type, msgspec.inspect.Metadata) else {}
    yield from _comment(about.get("description", ""))
    if value is not None:
        yield f"{field.name} = {_value(value)}"
    else:  # TOML has no null, so a key that is off stands as a comment
        yield f"# {field.name} = {_value(about['examples'][0])}" if "examples" in about else f"# {field.name} ="


def _value(value: object) -> str:
    """JSON's strings, numbers, booleans and arrays are also TOML's."""
    return json.dumps(msgspec.to_builtins(value), ensure_ascii=False)


def _comment(text: str) -> Iterator[str]:
    return (f"# {line}" for line in textwrap.wrap(" ".join(text.split()), WIDTH))
