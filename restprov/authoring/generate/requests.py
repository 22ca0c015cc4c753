"""A resource's requests, written with as few keys as the language allows."""

import re

from restprov.authoring.generate.entries import Entry, Unmappable
from restprov.authoring.generate.identity import Identity, parameter_attribute
from restprov.authoring.generate.names import (
    argument_name,
    first_paragraph,
    snake_case,
    template_text,
)
from restprov.authoring.generate.provider import is_elsewhere
from restprov.authoring.generate.routes import FORM, JSON, Operation, Parameter
from restprov.authoring.generate.secrecy import is_secret_name
from restprov.authoring.generate.shapes import SCALARS, kind_of
from restprov.authoring.generate.views import Write
from restprov.mapping.language.expression import field_path

_ENCODINGS = {
    FORM: "form",
    "multipart/form-data": "multipart",
    "application/merge-patch+json": "merge_patch",
    "application/json-patch+json": "json_patch",
}
_AUTOMATIC_HEADERS = frozenset({"accept", "authorization", "content-length", "content-type", "host"})


class Requests:
    """Builds requests, and collects the attributes and provider arguments that their parameters need."""

    def __init__(
        self, identity: Identity, attributes: dict[str, Entry], address: str, auth_parameters: set[str]
    ) -> None:
        self._identity = identity
        self._attributes = attributes
        self._address = address
        self._auth_parameters = auth_parameters
        self.arguments: dict[str, Entry] = {}
        self.query_attributes: dict[str, str] = {}

    def request(self, operation: Operation, placeholders: list[str]) -> Entry:
        if is_elsewhere(operation, self._address):
            raise Unmappable(
                f"its {operation.method} is on another server, which needs `base_url` and `origins`"
            )
        query: dict[str, str] = {}
        headers: dict[str, str] = {}
        for parameter in filter(self._is_needed, operation.parameters):
            if parameter.place == "query":
                query[parameter.name] = _constant(parameter, operation) or self._attribute(parameter)
            else:
                headers[parameter.name] = _constant(parameter, operation) or self._argument(parameter)
        entry = Entry(method=operation.method, path=operation.route.template(placeholders))
        entry.update({key: value for key, value in (("query", query), ("headers", headers)) if value})
        return entry

    def write(self, write: Write, placeholders: list[str], fields: str = "fields") -> Entry:
        entry, body = self.request(write.operation, placeholders), write.operation.body
        media_type = body.media_type if body else JSON
        if media_type in _ENCODINGS:
            entry["encoding"] = _ENCODINGS[media_type]
        elif re.fullmatch(r"[\w.-]+/[\w.-]+\+json", media_type, re.ASCII):
            headers = entry.setdefault("headers", {})
            assert isinstance(headers, dict)
            headers["Content-Type"] = media_type
        elif not media_type.endswith("json") and not write.borrowed:
            raise Unmappable(f"its {write.operation.method} takes only {media_type}")
        if entry.get("encoding") in ("form", "multipart"):
            fields = _with_joined_arrays(write, fields)
        for wrapper in reversed(write.body.fields):
            fields = "{" + f"{field_path([wrapper])}: {fields}" + "}"
        if not body and not write.fields:
            entry["body"] = False
        elif fields != "fields" and entry.get("encoding") != "json_patch":
            entry["body"] = fields
        return entry

    def _is_needed(self, parameter: Parameter) -> bool:
        name = parameter.name.lower()
        if not parameter.required or name in self._auth_parameters:
            return False
        return parameter.place == "query" or (parameter.place == "header" and name not in _AUTOMATIC_HEADERS)

    def _attribute(self, parameter: Parameter) -> str:
        name = snake_case(parameter.name)
        if is_secret_name(name):
            return self._argument(parameter)
        known = self._identity.attributes.get(name) or self._attributes.get(name)
        if known and known["type"] not in SCALARS:
            raise Unmappable(f"nothing gives its parameter {parameter.name}")
        if not known and parameter.name not in self.query_attributes:
            entry = parameter_attribute(parameter)
            entry.update(sent="never", returned="never")
            self.query_attributes[parameter.name] = self._identity.add(name, entry, self._attributes)
        return "{" + self.query_attributes.get(parameter.name, name) + "}"

    def _argument(self, parameter: Parameter) -> str:
        if parameter.name.lower().startswith("if-") or not re.fullmatch(r"[\w.-]+", parameter.name, re.ASCII):
            raise Unmappable(f"nothing gives its {parameter.place} {parameter.name}")
        name = argument_name(parameter.name, parameter.place)
        self.arguments[name] = Entry(type="string")
        if is_secret_name(parameter.name) or name.endswith(f"key_{parameter.place}"):
            self.arguments[name]["sensitive"] = True
        if text := first_paragraph(parameter.description):
            self.arguments[name]["description"] = text
        return "{provider." + name + "}"


def _with_joined_arrays(write: Write, fields: str) -> str:
    """The expression for a form's fields, with each delimited array as one text. An absent one stays so."""
    joined = []
    for name, delimiter in write.operation.delimiters.items():
        if name in write.fields and write.fields[name].kind == "list":
            key, separator = field_path([name]), '`"\\t"`' if delimiter == "\t" else f"'{delimiter}'"
            text = f"join({separator}, map(&to_string(@), fields.{key}))"
            joined.append(f"type(fields.{key}) == 'array' && {{{key}: {text}}} || `null`")
    return f"merge({', '.join([fields, *joined])})" if joined else fields


def shorten_request(request: Entry, method: str, path: str) -> object:
    """What is left of a request once its default method and path go; None if nothing is."""
    defaults = (("method", method), ("path", path))
    rest = Entry(**{key: value for key, value in request.items() if (key, value) not in defaults})
    rest.notes = request.notes
    if "path" in rest and request.keys() == {"method", "path"} and not request.notes:
        return f"{request['method']} {request['path']}"
    return rest if rest or rest.notes else None


def _constant(parameter: Parameter, operation: Operation) -> str:
    """The value of a required parameter that leaves no choice, as a template."""
    values = parameter.shape.values
    value = values[0] if len(values) == 1 else parameter.shape.keyword("default")
    if value is None and snake_case(parameter.name) == "api_version":
        value = operation.document["info"].value("version")
    if kind_of(value) not in SCALARS or not str(value).isprintable():
        return ""
    if parameter.place == "header" and not re.fullmatch(r"[\w.-]+", parameter.name, re.ASCII):
        return ""
    return template_text(str(value).lower() if isinstance(value, bool) else str(value))
