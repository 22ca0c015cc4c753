"""What kind of value lies at each place inside an attribute."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any, Generic, TypeVar

from restprov.mapping.mapper.compare import comparable
from restprov.mapping.model import Attribute
from restprov.values.equality import meaning
from restprov.values.numbers import exact
from restprov.values.types import DYNAMIC, UNKNOWN, Dynamic, Type, Value

T = TypeVar("T")


class lazy(Generic[T]):
    """Like `cached_property`, which in Python 3.11 takes one lock for all instances and threads."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute, self._name, self.__doc__ = compute, compute.__name__, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        value = instance.__dict__[self._name] = self._compute(instance)
        return value


class Slot:
    """An attribute, and the type that it has at one depth. All elements of a collection share a slot."""

    def __init__(self, attribute: Attribute, type_: Type | None = None, *, in_document: bool = False) -> None:
        self.attribute = attribute
        self.type = type_ = type_ or attribute.type
        # It is a part of a `json` or `dynamic` value, and so is plain JSON data.
        self.in_document = in_document
        # It is such a value, not yet opened.
        self.is_document = not in_document and type_.kind in ("json", "dynamic")
        # Its parts are the attribute's children.
        self.is_object = not in_document and type_.kind == "object"
        self.is_ordered = type_.kind != "set" and attribute.compare != "unordered"
        # Other people own the keys and elements that we don't set.
        self.is_shared = attribute.compare == "superset"

    def opened(self, value: Value) -> tuple["Slot", Value]:
        """The data inside a `json` or `dynamic` value, and its slot. Any other value stays as it is."""
        if type(value) is Dynamic:
            return Slot(self.attribute, value.type, in_document=True).opened(value.value)
        if self.is_document:
            return self._untyped, value if value is UNKNOWN else meaning(self.type, value)
        return self, value

    @lazy
    def children(self) -> list["Slot"]:
        return [Slot(child) for child in self.attribute.children]

    def inner(self, step: str | int) -> "Slot":
        """The slot of an element, or of a map's value."""
        if not self.type.members:
            return self._element
        type_ = self._members.get(str(step), DYNAMIC)
        # Inside a document, a type only tells where order doesn't count.
        return (
            Slot(self.attribute, type_, in_document=True) if type_.inner or type_.members else self._untyped
        )

    def text(self, value: Value) -> str:
        """Text that is the same for values in this slot that count as one."""
        if type(value) is Decimal:
            value = exact(value)
        if type(value) in (str, int) and self.attribute.compare is None and not self.is_document:
            return repr(value)
        return comparable(self.attribute, value, self.type)

    @lazy
    def _element(self) -> "Slot":
        return Slot(self.attribute, self.type.element, in_document=self.in_document)

    @lazy
    def _members(self) -> dict[str, Type]:
        return dict(self.type.members)

    @lazy
    def _untyped(self) -> "Slot":
        return Slot(self.attribute, DYNAMIC, in_document=True)
