"""A document's paths and operations, the same for OpenAPI 2.0, 3.0 and 3.1."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from urllib.parse import quote

from restprov.authoring.generate.description.nodes import Node
from restprov.authoring.generate.description.shapes import SAYS_DEPRECATED, Shape
from restprov.authoring.generate.names import singular, words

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
    examples: tuple[object, ...] = ()


@dataclass(frozen=True)
class Body:
    media_type: str
    shape: Shape
    required: bool


class Route:
    """One path, with its operations by method."""

    def __init__(self, path: str, node: Node, document: Node, main_server: str) -> None:
        self.path = path
        self.node = node
        self.main_server = main_server
        # A fragment is never sent. Documents use it to describe one path once for each variant.
        self._sent, _, self.variant = path.partition("#")
        self.placeholders: list[str] = _PLACEHOLDER_PATTERN.findall(self._sent)
        # `/keys.json` is the collection of `/keys/{id}.json`, and a closing slash changes nothing.
        pattern = _PLACEHOLDER_PATTERN.sub(PLACEHOLDER, self._sent).removesuffix(".json")
        self.segments = tuple(filter(None, pattern.split("/")))
        self.operations = {
            method.upper(): Operation(method.upper(), self, node[method], document)
            for method in _METHODS
            if isinstance(node[method].data, dict)
        }

    def imagined(self, path: str) -> Route:
        """Another path of the same API, which the document doesn't have. It has no operations yet."""
        nothing = Node(None, self.node.file, self.node.files)
        return Route(path, nothing, nothing, self.main_server)

    @property
    def is_plain(self) -> bool:
        """Whether it is a path on the server, with no query and no way out."""
        return self._sent.startswith("/") and not re.search(r"[?\\]|//|/\.\.?(/|$)", self._sent)

    def current(self, method: str) -> Operation | None:
        """The operation with this method, unless it is deprecated."""
        operation = self.operations.get(method)
        return operation if operation and not operation.deprecated else None

    @property
    def ends_in_placeholder(self) -> bool:
        return self.segments[-1:] == (PLACEHOLDER,)

    @cached_property
    def noun(self) -> str:
        """What one object here is called: `widget` for `/widgets` and `/widgets/{id}`."""
        literals = [segment for segment in self.segments if PLACEHOLDER not in segment]
        return singular((literals or self.placeholders or [""])[-1]) or "object"

    def shared_segments(self, other: Route) -> int:
        """How many segments the two paths open with in common."""
        pairs = zip(self.segments, other.segments, strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

    def owner(self, position: int) -> str:
        """The noun just ahead of a placeholder, if there is one."""
        ahead = _PLACEHOLDER_PATTERN.split(self._sent)[2 * position]
        return singular(ahead.strip("/").rpartition("/")[2])

    def template(self, names: Sequence[str]) -> str:
        """The path with these expressions as its placeholders. Other braces are percent-encoded."""
        literals = [
            quote(text, safe="/%:@$&+,;=!*()", errors="replace")
            for text in _PLACEHOLDER_PATTERN.split(self._sent)[::2]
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

    def __str__(self) -> str:
        return f"{self.method} {self.route.path}"

    @property
    def original(self) -> Operation:
        """The document's operation, which is the one to send. Only a stand-in for it has another route."""
        return self

    @property
    def key(self) -> Parameter | None:
        """The argument that names the object, where the original's path doesn't."""
        return None

    @property
    def deprecated(self) -> bool:
        return self.node.flag("deprecated") or bool(SAYS_DEPRECATED.search(self.node.text("description")))

    @property
    def tags(self) -> list[str]:
        return self.node.texts("tags")

    @property
    def guesses(self) -> list[str]:
        """What the maker of the description was unsure of, for the draft's comments."""
        return self.node.texts("x-restprov-guesses")

    @property
    def summary(self) -> str:
        return self.node.text("summary") or self.node.text("description")

    @property
    def server(self) -> str | None:
        """Its address, if the operation or else its path names servers without the main one."""
        own = server_addresses(self.node) or server_addresses(self.route.node)
        return own[0] if own and self.route.main_server not in own else None

    @cached_property
    def verbs(self) -> set[str]:
        """The words of its ID and summary, which hint at what it does."""
        # An add-on isn't added.
        found = words(self.node.text("operationId")) + words(self.node.text("summary").replace("-", ""))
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
                (node.value("example"),) if node.value("example") else (),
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
        for name, encoding in self._form_encodings.items():
            style, explode = encoding.text("style") or "form", encoding.value("explode")
            if explode is False or (explode is None and style != "form"):
                styles[name] = style
        return {name: _DELIMITERS[style] for name, style in styles.items() if style in _DELIMITERS}

    @property
    def has_brackets(self) -> bool:
        """Whether its form spells nested values out, as in `limits[max]=1`."""
        return any(encoding.text("style") == "deepObject" for encoding in self._form_encodings.values())

    @property
    def _form_encodings(self) -> dict[str, Node]:
        content = self.node["requestBody"]["content"].members()
        if not content or not self.body or self.body.media_type.endswith("json"):
            return {}
        return content[min(content, key=_preference)]["encoding"].members()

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


def join_reads(routes: list[Route]) -> list[Route]:
    """Move a GET from `/pages/{id_or_slug}` to `/pages/{id}`, which is the same path and has the writes."""
    reads = {
        (route.variant, route.segments): route.operations["GET"]
        for route in routes
        if route.operations.keys() == {"GET"} and route.ends_in_placeholder
        if {"id", "or"} <= (said := set(words(route.placeholders[-1]))) or "identifier" in said
    }
    moved = set()
    for route in (route for route in routes if "GET" not in route.operations):
        read = reads.get((route.variant, route.segments))
        if read and words(route.placeholders[-1])[-1:] in (["id"], ["pk"]):
            route.operations["GET"] = replace(read, route=route)
            moved.add(read.route)
    return [route for route in routes if route not in moved]


def server_addresses(node: Node) -> list[str]:
    """The addresses under `servers`, with their variables at their defaults."""
    addresses = []
    for server in node["servers"].elements():
        address = server.text("url")
        for name, variable in server["variables"].members().items():
            if default := variable.value("default"):
                address = address.replace("{" + name + "}", str(default))
        addresses.append(address.rstrip("/"))
    return addresses


def _essence(media_type: str) -> str:
    essence = media_type.partition(";")[0].strip().lower()
    return JSON if "*" in essence else essence


def _preference(media_type: str) -> tuple[bool, ...]:
    essence = _essence(media_type)
    return essence != JSON, "json-patch" in essence, not essence.endswith("json"), essence != FORM
