"""Operations as the mapping's requests: their parameters, servers, bodies and jobs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from restprov.authoring.generate.description.api import Description
from restprov.authoring.generate.description.routes import FORM, JSON, Operation, Parameter
from restprov.authoring.generate.description.shapes import SCALARS, kind_of
from restprov.authoring.generate.discovery import Paths
from restprov.authoring.generate.entries import (
    Attribute,
    Request,
    Unmappable,
    literal,
    object_of,
    path_to,
    template_text,
)
from restprov.authoring.generate.fields import require
from restprov.authoring.generate.identity import Identity, parameter_attribute
from restprov.authoring.generate.names import argument_name, first_paragraph, snake_case
from restprov.authoring.generate.provider import ADDRESS
from restprov.authoring.generate.secrecy import is_secret_name
from restprov.authoring.generate.views import Listing, Write
from restprov.authoring.generate.waits import Jobs

_ENCODINGS = {
    FORM: "form",
    "multipart/form-data": "multipart",
    "application/merge-patch+json": "merge_patch",
    "application/json-patch+json": "json_patch",
}
_AUTOMATIC_HEADERS = frozenset({"accept", "authorization", "content-length", "content-type", "host"})


@dataclass(frozen=True)
class Api:
    """What the drafting of any entry needs to know of the whole API."""

    description: Description
    paths: Paths
    jobs: Jobs
    # The lower-case names of the headers and query parameters that signing in gives every request.
    auth_parameters: set[str]


@dataclass
class Needs:
    """What one entry's requests use of the API, and need of the provider block."""

    operations: set[Operation] = field(default_factory=set)
    arguments: dict[str, Attribute] = field(default_factory=dict)
    origins: set[str] = field(default_factory=set)


class Requests:
    """Builds the requests of one entry, and collects the attributes that their parameters need."""

    def __init__(self, api: Api, identity: Identity, attributes: dict[str, Attribute]) -> None:
        self._api = api
        self._identity = identity
        self._attributes = attributes
        self.needs = Needs()
        self.query_attributes: dict[str, str] = {}

    def request(self, operation: Operation, placeholders: Sequence[str]) -> Request:
        """Draft a request with no body. `placeholders` are the expressions in its path."""
        original, key = operation.original, operation.key
        request = Request(method=original.method, path=original.route.template(placeholders))
        if original.server is not None:
            request["base_url"] = self._base_url(original)
        if key and key.place == "query":
            request["query"] = {key.name: "{" + placeholders[-1] + "}"}
        for parameter in filter(self._is_needed, operation.parameters):
            place, source = (
                ("query", self._attribute) if parameter.place == "query" else ("headers", self._argument)
            )
            request.setdefault(place, {})[parameter.name] = self._constant(parameter) or source(parameter)
        if operation.method != "GET" and (job := self._api.jobs.started_by(original)):
            request["wait"] = job.wait(placeholders)
            if "base_url" in request:
                request["wait"]["base_url"] = request["base_url"]
        self.needs.operations.add(original)
        return request

    def about(self, operation: Operation, placeholders: Sequence[str]) -> Request:
        """Draft a read or a delete, which has a body only to name the object."""
        if operation.key and operation.key.place == "body":
            return self.send(operation, placeholders, None)
        return self.request(operation, placeholders)

    def send(self, operation: Operation, placeholders: Sequence[str], body: str | None) -> Request:
        """Draft a request whose body is this expression, or that has none."""
        if operation.key and operation.key.place == "body":
            name = placeholders[-1] if placeholders[-1].startswith("prior.") else f"self.{placeholders[-1]}"
            key = object_of({operation.key.name: name})
            body = f"merge({body}, {key})" if body else key
        media_type = operation.body.media_type if operation.body and body else JSON
        if media_type not in _ENCODINGS and not media_type.endswith("json"):
            raise Unmappable(f"its {operation.method} takes only {media_type}")
        return self._with_body(self.request(operation, placeholders), operation, media_type, body)

    def write(self, write: Write, placeholders: Sequence[str], fields: str = "fields") -> Request:
        """Draft a create or update that sends the object `fields`."""
        operation, body = write.operation, write.operation.body
        if not body:
            return self.send(operation, placeholders, write.body.body(fields) if write.fields else None)
        if body.media_type == "application/json-patch+json":
            return self.send(operation, placeholders, fields)
        if body.media_type == "application/merge-patch+json":
            return self.send(operation, placeholders, write.body.without_constants().body(fields))
        if write.borrowed and body.media_type not in _ENCODINGS and not body.media_type.endswith("json"):
            return self._with_body(
                self.request(operation, placeholders), operation, JSON, write.body.body(fields)
            )
        if not body.media_type.endswith("json"):
            fields = _as_form(write, fields)
        return self.send(operation, placeholders, write.body.body(fields))

    def configure_query(self, create: Operation) -> None:
        """Let the user set what a create needs in its query, where only replies have such a field."""
        needed = (one for one in create.parameters if one.place == "query" and self._is_needed(one))
        for name in (snake_case(one.name) for one in needed if not self._constant(one)):
            if (known := self._attributes.get(name)) and not (known.is_configurable or is_secret_name(name)):
                del known["computed"]
                known.pop("stable", None)
                known.update(required=True, sent="never", force_new=True)

    def listing(self, listing: Listing, placeholders: Sequence[str]) -> Request:
        request = self.request(listing.operation, placeholders)
        request.pop("wait", None)
        if listing.operation.method == "POST" and listing.operation.body:
            request["body"] = "`{}`"
        if listing.items.select_items != "@":
            request["select"] = listing.items.select_items
        if listing.paginate:
            request["paginate"] = listing.paginate
        return request

    def _with_body(
        self, request: Request, operation: Operation, media_type: str, body: str | None
    ) -> Request:
        if media_type in _ENCODINGS:
            request["encoding"] = (
                "nested_form" if media_type == FORM and operation.has_brackets else _ENCODINGS[media_type]
            )
        elif re.fullmatch(r"[\w.-]+/[\w.-]+\+json", media_type, re.ASCII):
            request.setdefault("headers", {})["Content-Type"] = media_type
        if body != (None if operation.method == "DELETE" else "fields"):
            request["body"] = body or False
        return request

    def _base_url(self, operation: Operation) -> str:
        """The base of an operation with its own server. On the main host it is a path."""
        server = operation.server or "/"
        if re.fullmatch(r"/([\w.~%-][\w./~%-]*)?", server, re.ASCII):
            return server
        if not ADDRESS.fullmatch(server):
            raise Unmappable(f"its {operation.method} is on another server, whose address is incomplete")
        origin = "{}://{}".format(*urlsplit(server))
        if f"{self._api.description.address}/".startswith(f"{origin}/"):
            return server.removeprefix(origin) or "/"
        self.needs.origins.add(origin)
        return server

    def _is_needed(self, parameter: Parameter) -> bool:
        name = parameter.name.lower()
        if not parameter.required or name in self._api.auth_parameters:
            return False
        return parameter.place == "query" or (parameter.place == "header" and name not in _AUTOMATIC_HEADERS)

    def _constant(self, parameter: Parameter) -> str:
        """The value of a required parameter that leaves no choice, as a template."""
        values = parameter.shape.values
        value = values[0] if len(values) == 1 else parameter.shape.keyword("default")
        if value is None and snake_case(parameter.name) == "api_version":
            value = self._api.description.version
        if kind_of(value) not in SCALARS or not str(value).isprintable():
            return ""
        if parameter.place == "header" and not re.fullmatch(r"[\w.-]+", parameter.name, re.ASCII):
            return ""
        return template_text(str(value).lower() if isinstance(value, bool) else str(value))

    def _attribute(self, parameter: Parameter) -> str:
        name = snake_case(parameter.name)
        if is_secret_name(name):
            return self._argument(parameter)
        known = self._identity.attributes.get(name) or self._attributes.get(name)
        if known and known["type"] not in SCALARS:
            raise Unmappable(f"nothing gives its parameter {parameter.name}")
        if known and not known.keys() & {"computed", "default"}:
            require(known)
        if not known and parameter.name not in self.query_attributes:
            attribute = parameter_attribute(parameter)
            attribute.update(sent="never", returned="never")
            self.query_attributes[parameter.name] = self._identity.add(name, attribute, self._attributes)
        return "{" + self.query_attributes.get(parameter.name, name) + "}"

    def _argument(self, parameter: Parameter) -> str:
        if parameter.name.lower().startswith("if-") or not re.fullmatch(r"[\w.-]+", parameter.name, re.ASCII):
            raise Unmappable(f"nothing gives its {parameter.place} {parameter.name}")
        name = argument_name(parameter.name, parameter.place)
        argument = self.needs.arguments[name] = Attribute(type="string")
        if is_secret_name(parameter.name) or name.endswith(f"key_{parameter.place}"):
            argument["sensitive"] = True
        if text := first_paragraph(parameter.description):
            argument["description"] = text
        return "{provider." + name + "}"


def _as_form(write: Write, fields: str) -> str:
    """The expression for a form's fields, with each delimited array, and each object, as one text.

    An absent one stays so. OpenAPI has a form hold an object as JSON, unless it is spelled out in brackets.
    """
    texts = []
    for name, delimiter in write.operation.delimiters.items():
        if name in write.fields and write.fields[name].kind == "list":
            key = path_to([name])
            text = f"join({literal(delimiter)}, map(&to_string(@), fields.{key}))"
            texts.append(f"type(fields.{key}) == 'array' && {{{key}: {text}}} || `null`")
    for name, shape in write.fields.items() if not write.operation.has_brackets else ():
        if shape.kind in ("object", "map"):
            key = path_to([name])
            texts.append(f"type(fields.{key}) == 'object' && {{{key}: to_json(fields.{key})}} || `null`")
    return f"merge({', '.join([fields, *texts])})" if texts else fields
