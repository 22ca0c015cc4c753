"""A document's paths and operations, the same for OpenAPI 2.0, 3.0 and 3.1."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote

from restprov.authoring.generate.names import singular, words
from restprov.authoring.generate.nodes import Node
from restprov.authoring.generate.shapes import Shape

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
PLACEHOLDER = "{}"

_METHODS = ("get", "post", "put", "patch", "delete")
# By Swagger 2.0's collectionFormat, and by OpenAPI 3's style.
_DELIMITERS = {
    "csv": ",",
    "ssv": " ",
    "tsv": "\t",
    "pipes": "|",
    "form": ",",
    "spaceDelimited": " ",
    "pipeDelimited": "|",
}
_PLACEHOLDER_PATTERN = re.compile(r"\{([^{}/]+)\}")


@dataclass(frozen=True)
class Parameter:
    name: str
    place: str
    required: bool
    description: str
    shape: Shape


@dataclass(frozen=True)
class Body:
    media_type: str
    shape: Shape
    required: bool


class Route:
    """One path, with its operations by method."""

    def __init__(self, path: str, node: Node, document: Node) -> None:
        self.path = path
        self.node = node
        self.placeholders: list[str] = _PLACEHOLDER_PATTERN.findall(path)
        # `/keys.json` is the collection of `/keys/{id}.json`, and a closing slash changes nothing.
        self.segments = tuple(
            filter(None, _PLACEHOLDER_PATTERN.sub(PLACEHOLDER, path).removesuffix(".json").split("/"))
        )
        self.operations = {
            method.upper(): Operation(method.upper(), self, node[method], document)
            for method in _METHODS
            if isinstance(node[method].data, dict)
        }

    @property
    def ends_in_placeholder(self) -> bool:
        return self.segments[-1:] == (PLACEHOLDER,)

    @cached_property
    def noun(self) -> str:
        """What one object here is called: `widget` for `/widgets` and `/widgets/{id}`."""
        literals = [segment for segment in self.segments if PLACEHOLDER not in segment]
        return singular((literals or self.placeholders or [""])[-1]) or "object"

    def owner(self, position: int) -> str:
        """The noun just ahead of a placeholder, if there is one."""
        ahead = _PLACEHOLDER_PATTERN.split(self.path)[2 * position]
        return singular(ahead.strip("/").rpartition("/")[2])

    def template(self, names: Sequence[str]) -> str:
        """The path with these expressions as its placeholders. Other braces are percent-encoded."""
        literals = [
            quote(text, safe="/%:@$&+,;=!*()", errors="replace")
            for text in _PLACEHOLDER_PATTERN.split(self.path)[::2]
        ]
        placeholders = ["{" + name + "}" for name in names[: len(self.placeholders)]]
        return "".join(
            text + placeholder for text, placeholder in zip(literals, [*placeholders, ""], strict=True)
        )


@dataclass(frozen=True, eq=False)
class Operation:
    """One method on one path, with its parameters, body and replies."""

    method: str
    route: Route
    node: Node
    document: Node

    @property
    def verbs(self) -> set[str]:
        """The words of its ID and summary, which hint at what it does."""
        found = words(self.node.text("operationId")) + words(self.node.text("summary"))
        return {word.removesuffix("s") for word in found}

    @cached_property
    def _parameter_nodes(self) -> list[Node]:
        """The path's parameters and the operation's, which override them."""
        written = [*self.route.node["parameters"].elements(), *self.node["parameters"].elements()]
        nodes = (node.resolved() for node in written)
        by_place = {(node.text("in"), node.text("name")): node for node in nodes if node.text("name")}
        return list(by_place.values())

    @cached_property
    def parameters(self) -> list[Parameter]:
        return [
            Parameter(
                node.text("name"),
                node.text("in"),
                node.flag("required"),
                node.text("description"),
                Shape([node.child("schema") if node.value("schema") else node]),
            )
            for node in self._parameter_nodes
        ]

    def placeholder(self, position: int) -> Parameter:
        name = self.route.placeholders[position]
        declared = (found for found in self.parameters if (found.place, found.name) == ("path", name))
        return next(declared, Parameter(name, "path", True, "", Shape()))

    @cached_property
    def body(self) -> Body | None:
        request = self.node["requestBody"]
        if content := request["content"].members():
            media_type = min(content, key=_preference)
            shape = Shape([content[media_type].child("schema")])
            return Body(_essence(media_type), shape, request.flag("required"))
        accepted = self.node.texts("consumes") or self.document.texts("consumes")
        for parameter in self.parameters:
            if parameter.place == "body":
                media_type = min(accepted or [JSON], key=_preference)
                return Body(_essence(media_type), parameter.shape, parameter.required)
        if fields := [node for node in self._parameter_nodes if node.text("in") == "formData"]:
            required = [node.text("name") for node in fields if node.flag("required")]
            schema = {"properties": {node.text("name"): node.data for node in fields}, "required": required}
            media_type = "multipart/form-data" if accepted == ["multipart/form-data"] else FORM
            return Body(media_type, Shape([Node(schema, fields[0].file, self.node.files)]), bool(required))
        return None

    @cached_property
    def delimiters(self) -> dict[str, str]:
        """The form's arrays that go as one field and not as repeated ones, with what parts their items."""
        styles = {
            node.text("name"): node.text("collectionFormat") or "csv"
            for node in self._parameter_nodes
            if (node.text("in"), node.text("type")) == ("formData", "array")
        }
        content = self.node["requestBody"]["content"].members()
        if content and self.body and not self.body.media_type.endswith("json"):
            for name, encoding in content[min(content, key=_preference)]["encoding"].members().items():
                style, explode = encoding.text("style") or "form", encoding.value("explode")
                if explode is False or (explode is None and style != "form"):
                    styles[name] = style
        return {name: _DELIMITERS[style] for name, style in styles.items() if style in _DELIMITERS}

    @cached_property
    def successes(self) -> dict[str, Node]:
        responses = self.node["responses"].members()
        codes = sorted(code for code in responses if code.startswith("2"))
        return {code: responses[code].resolved() for code in codes or responses.keys() & {"default"}}

    @cached_property
    def reply(self) -> Shape:
        for response in self.successes.values():
            content = response["content"].members()
            holder = content[min(content, key=_preference)] if content else response
            if holder.value("schema"):
                return Shape([holder.child("schema")])
        return Shape()

    def replies_with_header(self, name: str) -> bool:
        return any(
            name in map(str.lower, response["headers"].members()) for response in self.successes.values()
        )


def read_routes(document: Node) -> list[Route]:
    paths = document["paths"].members()
    return [
        Route(path, node.resolved(), document) for path, node in paths.items() if not path.startswith("x-")
    ]


def _essence(media_type: str) -> str:
    essence = media_type.partition(";")[0].strip().lower()
    return JSON if "*" in essence else essence


def _preference(media_type: str) -> tuple[bool, ...]:
    essence = _essence(media_type)
    return essence != JSON, "json-patch" in essence, not essence.endswith("json"), essence != FORM
