"""Short ways to declare a property that cannot be animated, and whose change the session hears."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatVectorProperty, IntProperty

from . import session


def _changed(_self: Any, _context: Any) -> None:
    session.touch()


def declare(kind: Any, name: str, description: str, **options: Any) -> Any:
    defaults = {"options": set(), "update": _changed}  # no options: it cannot be animated
    return kind(name=name, description=description, **defaults | options)


def switch(name: str, description: str, default: bool = False) -> Any:
    return declare(BoolProperty, name, description, default=default)


def count(name: str, description: str, default: int, **options: Any) -> Any:
    return declare(IntProperty, name, description, **{"default": default, "min": 0} | options)


def choice(name: str, description: str, items: list[Any], **options: Any) -> Any:
    return declare(EnumProperty, name, description, items=items, **options)


def flags(name: str, description: str, items: list[Any]) -> Any:
    every = {item[0] for item in items}
    return choice(name, description, items, default=every, options={"ENUM_FLAG"})


def vector(name: str, description: str, default: tuple[float, ...], subtype: str) -> Any:
    return declare(
        FloatVectorProperty, name, description, default=default, subtype=subtype, precision=3
    )
