"""The attributes that fill the placeholders of a resource's paths, and how bodies and replies carry them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from restprov.authoring.generate.description.routes import Operation, Parameter
from restprov.authoring.generate.description.shapes import Shape
from restprov.authoring.generate.discovery import Endpoints
from restprov.authoring.generate.entries import Attribute, Unmappable, path_to
from restprov.authoring.generate.keys import key_field, placeholder_name
from restprov.authoring.generate.names import IDS, NAMES, attribute_name, first_paragraph, snake_case, words
from restprov.authoring.generate.secrecy import is_secret_name
from restprov.authoring.generate.validation import examples, validation
from restprov.authoring.generate.views import Views

# These say too little without their owner's noun.
_VAGUE = frozenset({*IDS, "name", "key", "slug", "index", "number", "id_or_name"})


@dataclass
class Identity:
    """The attributes that name an object."""

    noun: str
    attributes: dict[str, Attribute] = field(default_factory=dict)
    create_placeholders: list[str] = field(default_factory=list)
    item_placeholders: list[str] = field(default_factory=list)
    # The API's fields that these attributes stand for.
    fields: set[str] = field(default_factory=set)
    # If the API chooses the object's key, the field that gives it.
    assigned_field: str | None = None
    renamable: bool = False
    listable: bool = True

    @property
    def is_assigned(self) -> bool:
        """Whether the API may choose a part of it."""
        return any("computed" in self.attributes[name] for name in self.item_placeholders)

    def add(self, text: str, attribute: Attribute, others: Iterable[str] = ()) -> str:
        # A list's data source has `items` beside these.
        name = attribute_name(text, self.noun, {*self.attributes, *others, "items"})
        self.attributes[name] = attribute
        return name

    def add_placeholders(self, operation: Operation) -> list[str]:
        """Add a required attribute for each placeholder of a path that only leads to other objects."""
        return [
            self.add(_parent_name(operation, position), parameter_attribute(operation.placeholder(position)))
            for position in range(len(operation.route.placeholders))
        ]


def parameter_attribute(parameter: Parameter) -> Attribute:
    is_typed = parameter.shape.kind == "integer" or (parameter.place, parameter.shape.kind) == (
        "query",
        "bool",
    )
    attribute = Attribute(type=parameter.shape.kind if is_typed else "string", required=True)
    # A filter in the query often takes more than its schema says.
    is_text_in_path = (parameter.place, parameter.shape.kind) == ("path", "string")
    if is_text_in_path and (rules := validation([parameter.shape])):
        attribute["validate"] = rules
    if text := first_paragraph(parameter.description):
        attribute["description"] = text
    return attribute


def _parent_name(operation: Operation, position: int) -> str:
    owner = operation.route.owner(position)
    name = placeholder_name(operation.placeholder(position), owner)
    return f"{owner}_{name}" if owner and name in _VAGUE else name


def find_identity(endpoints: Endpoints, views: Views) -> Identity:
    """Find an attribute for each placeholder of the create's path and the item's."""
    item, finder = endpoints.item, _Finder(endpoints, views)
    identity = finder.identity
    parents = len(item.placeholders) - item.ends_in_placeholder
    for position in range(parents if endpoints.nested else len(endpoints.create.route.placeholders)):
        identity.create_placeholders.append(finder.parent_of_create(position))
    for position in range(parents):
        name = identity.create_placeholders[position] if endpoints.nested else finder.parent_of_item(position)
        identity.item_placeholders.append(name)
    if item.ends_in_placeholder:
        identity.item_placeholders.append(finder.key_in_path() if endpoints.named_by_path else finder.key())
    if endpoints.named_by_path:
        identity.create_placeholders = identity.item_placeholders
    return identity


class _Finder:
    """Adds the attribute for one placeholder at a time, and returns its name."""

    def __init__(self, endpoints: Endpoints, views: Views) -> None:
        self.identity = Identity(endpoints.item.noun)
        self._views = views
        self._noun = endpoints.item.noun
        self._on_item = views.read or endpoints.item.operations["DELETE"]

    def parent_of_create(self, position: int) -> str:
        create = self._views.create
        text, owner = _parent_name(create.operation, position), create.operation.route.owner(position)
        attribute = parameter_attribute(create.operation.placeholder(position))
        in_body = create.body.shape.spellings.get(text, "")
        if in_body not in create.fields:
            return self.identity.add(text, attribute)
        # A body's `project_id` repeats the path's; its `username` may be another user's.
        if words(owner)[-1] not in words(text) or create.fields[in_body].kind not in ("string", "integer"):
            return self.identity.add(f"parent_{text}", attribute)
        name = self.identity.add(text, attribute)
        attribute["type"] = create.fields[in_body].kind
        self._send_in_body(name, in_body, in_create_path=True)
        self._read_from(name, in_body if in_body in self._views.stored.shape.readable else None)
        return name

    def parent_of_item(self, position: int) -> str:
        """For a placeholder ahead of the item's last one, where the create's path is another."""
        identity, views, route = self.identity, self._views, self._on_item.route
        text, placeholder = _parent_name(self._on_item, position), self._on_item.placeholder(position)
        if text in identity.attributes:
            return text
        unused = [name for name in identity.create_placeholders if name not in identity.item_placeholders]
        if len(unused) == 1 and route.owner(position) == self._noun:
            identity.attributes[unused[0]].guess(f"this is the {placeholder.name} in {route.path}.")
            return unused[0]
        collection = views.create.operation.route
        sent = key_field(placeholder, self._noun, [views.create.body.shape])
        if sent in views.create.fields and route.shared_segments(collection) == len(collection.segments):
            # The key has several parts, as in `/records/{name}/{type}`.
            return self._chosen_key(placeholder, sent, sent if sent in views.stored.shape.readable else None)
        reply = views.created.shape
        source = reply.spellings.get(text, "")
        steps, value = reply.path(source), reply.readable.get(source, Shape())
        if member := next((name for name in NAMES if name in value.readable), None):
            steps, value = (*steps, member), value.readable[member]
        if value.kind not in ("string", "integer") or source in views.create.fields:
            raise Unmappable(f"nothing gives the {{{placeholder.name}}} of {route.path}")
        attribute = Attribute(type=value.kind, computed=True, read=path_to(steps))
        attribute.guess(f"this is the {placeholder.name} in {route.path}.")
        identity.fields.add(source)
        return identity.add(text, attribute)

    def key_in_path(self) -> str:
        """For the key of an object that the user names, and whose create goes to that address."""
        views, placeholder = self._views, self._on_item.placeholder(-1)
        spelled = placeholder_name(placeholder, self._noun)
        short = spelled.removeprefix(f"{self._noun}_").removeprefix(f"{words(self._noun)[-1]}_")
        if views.has_fields:
            text = short if short in _VAGUE else spelled
        else:
            text = _parent_name(self._on_item, len(self._on_item.route.placeholders) - 1)
        name = self.identity.add(text, parameter_attribute(placeholder))
        written = {snake_case(field): field for field in (*views.updated_fields, *views.create.fields)}
        if in_body := written.get(spelled) or written.get(short):
            self._allow_rename(name, in_body)
            self._send_in_body(name, in_body, in_create_path=True)
        stored = key_field(placeholder, self._noun, [views.stored.shape])
        if not views.read and not stored:
            raise Unmappable(
                "its list doesn't show which item is which"
                if views.listing
                else "it can't be read, so a create could overwrite an object that is already there"
            )
        if not views.read or "field" in self.identity.attributes[name]:
            self._read_from(name, stored)
        elif stored != name:
            self.identity.listable = False
        return name

    def key(self) -> str:
        """For the key of an object that the create's body names, or that the API names."""
        views, noun, placeholder = self._views, self._noun, self._on_item.placeholder(-1)
        body, readable = views.create.body.shape, views.stored.shape.readable
        sent = key_field(placeholder, noun, [body])
        stored = key_field(placeholder, noun, [views.stored.shape])
        best = key_field(placeholder, noun, [body, views.stored.shape, views.created.shape])
        last_word = words(best or placeholder_name(placeholder, noun))[-1]
        is_id = last_word in IDS or placeholder.shape.kind == "integer"
        if sent and sent in views.create.fields:
            is_likeliest = sent == best or (not is_id and stored not in views.create.fields)
            # A schema that serves replies too lists the ID that the API assigns.
            is_optional = sent not in body.required or sent == "pk"
            is_assigned = is_id and body.origin == views.stored.shape.origin and is_optional
            if is_likeliest and not is_assigned:
                return self._chosen_key(placeholder, sent, sent if sent in readable else stored)
        has_no_id = views.created.shape.properties and not views.create.operation.replies_with_header(
            "location"
        )
        if not best and has_no_id and placeholder.shape.kind != "integer" and (own := self._own_name()):
            return self._chosen_key(placeholder, own, own if own in readable else None)
        if not best and last_word not in IDS:
            raise Unmappable(f"no field clearly gives the {{{placeholder.name}}} of its path")
        return self._assigned_key(placeholder, stored, best)

    def _own_name(self) -> str | None:
        """The create's field that names the object: `name`, or a required text that is called like it."""
        create, thing = self._views.create, words(self._noun)[-1]
        if any(name.endswith(f"_{thing}_id") for name in self._views.created.shape.spellings):
            return None  # That field may be the key just as well.
        if "name" in create.fields:
            return "name"
        found = create.body.shape.spellings.get(self._noun, "")
        # A comment's `comment` is only its text, so it takes a read by a bare `{id}` that shows no ID either.
        is_read = self._views.read and snake_case(self._on_item.placeholder(-1).name) in IDS
        is_shown = is_read and found in self._views.stored.shape.readable
        is_name = is_shown and found in create.body.shape.required & create.fields.keys()
        return found if is_name and create.fields[found].kind == "string" else None

    def _chosen_key(self, placeholder: Parameter, sent: str, stored: str | None) -> str:
        """Add a key that the user chooses, which the create takes as `sent` and a read gives as `stored`."""
        views = self._views
        shape, required = views.create.fields[sent], views.create.body.shape.required
        attribute = Attribute(type="integer" if shape.kind == "integer" else "string")
        # Many documents mark nothing as required, which is no promise that the API makes up a name.
        may_be_left_out = sent not in required and (required or words(sent)[-1] in IDS)
        if may_be_left_out and stored in views.created.shape.readable:
            attribute.update(optional=True, computed=True)
        else:
            attribute["required"] = True
        if shape.kind == attribute["type"]:
            rules = validation([shape]) | ({"examples": found} if (found := examples(shape)) else {})
            attribute.update({"validate": rules} if rules else {})
        if text := first_paragraph(shape.description or placeholder.description):
            attribute["description"] = text
        name = self._add_key(attribute, placeholder, stored or sent)
        self._allow_rename(name, sent)
        self._send_in_body(name, sent, in_create_path=False)
        if "field" in attribute or stored != name:
            self._read_from(name, stored)
        return name

    def _assigned_key(self, placeholder: Parameter, stored: str | None, best: str | None) -> str:
        """Add a key that the API chooses. `stored` is its field in a read, and `best` in any view."""
        views, source = self._views, stored or best or "id"
        holder = views.stored.shape if stored else views.created.shape
        shape = holder.properties.get(source, placeholder.shape)
        attribute = Attribute(
            type="integer" if shape.kind in ("integer", "number") else "string", computed=True
        )
        if text := first_paragraph(shape.description):
            attribute["description"] = text
        name = self._add_key(attribute, placeholder, source)
        self.identity.fields.add(source)
        self.identity.assigned_field = source
        if holder.path(source) != (name,):
            attribute["field"] = path_to(holder.path(source))
        if source in views.updated_fields:
            attribute["sent"] = "always"
        listed = views.listing.items.shape.spellings if views.listing else {}
        if snake_case(source) not in listed and "id" in listed:
            # The list has the key under another name, so its items would have no identity.
            self.identity.listable = False
        if not stored:
            if not views.read and views.listing:
                raise Unmappable("its list doesn't show which item is which")
            self._read_from(name, None)
        return name

    def _add_key(self, attribute: Attribute, placeholder: Parameter, source: str) -> str:
        if attribute["type"] == "string" and is_secret_name(source):
            attribute["sensitive"] = True
        if not f"_{placeholder_name(placeholder, self._noun)}".endswith(f"_{snake_case(source)}"):
            attribute.guess(f"this is the {placeholder.name} in the path.")
        return self.identity.add(source, attribute)

    def _send_in_body(self, name: str, source: str, *, in_create_path: bool) -> None:
        """Add the keys that send an attribute of the path in the bodies that list `source`, too."""
        views, attribute = self._views, self.identity.attributes[name]
        self.identity.fields.add(source)
        path = next(writer for writer in views.writers if source in writer.writable).path(source)
        if path != (name,):
            attribute["field"] = path_to(path)
        if source not in views.updated_fields:
            if in_create_path or (views.can_update and "field" in attribute):
                attribute["sent"] = "create"
        elif "field" not in attribute and (
            not self.identity.renamable or (in_create_path and source in views.create.fields)
        ):
            attribute["sent"] = "always"

    def _allow_rename(self, name: str, source: str) -> None:
        """Let an update rename the object, if it has a schema of its own in which the name is optional."""
        views, update = self._views, self._views.update
        if not update or source not in update.fields or not update.operation.route.ends_in_placeholder:
            return
        shape = update.body.shape
        has_own_schema = shape.origin not in (views.create.body.shape.origin, views.stored.shape.origin)
        is_last = len(self.identity.item_placeholders) == len(update.operation.route.placeholders) - 1
        if has_own_schema and is_last and source not in shape.required and words(source)[-1] in NAMES:
            self.identity.attributes[name]["force_new"] = False
            self.identity.attributes[name].guess("an update can rename the object.")
            self.identity.renamable = True

    def _read_from(self, name: str, source: str | None) -> None:
        """Add the keys that fill the attribute from the field `source`; None if replies don't show it."""
        identity, attribute = self.identity, self.identity.attributes[name]
        if source is None:
            if self._views.read and ("field" in attribute or "computed" in attribute):
                attribute["read"] = f"scope().self.{name}"
            identity.listable = identity.listable and name in identity.create_placeholders
            return
        identity.fields.add(source)
        if (path := path_to(self._views.stored.shape.path(source))) != attribute.get("field", name):
            attribute["read"] = path
