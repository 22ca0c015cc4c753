"""Where a value lies inside another."""

import json


class Key(str):
    """A map's key, as opposed to an attribute's name."""

    __slots__ = ()


class Member(str):
    """A path's step into an element of a set. Terraform can't point at one, so its paths end at the set."""

    __slots__ = ()


Path = tuple[str | int, ...]


def path_text(path: Path) -> str:
    text = ""
    for step in path:
        if isinstance(step, Member):
            text += "[*]"
        elif isinstance(step, Key | int):
            text += f"[{json.dumps(step, ensure_ascii=False)}]"
        else:
            text += f".{step}" if text else step
    return text
