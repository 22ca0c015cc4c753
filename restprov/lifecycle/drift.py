"""What a refresh takes for drift, and what for the API's own way of holding our values."""

from restprov.lifecycle.after_write import element_agrees
from restprov.lifecycle.first_sight import first_sight, first_sights, is_vacant
from restprov.lifecycle.fixed_parts import without_fixed_parts
from restprov.lifecycle.weighing import Spot, Weighing
from restprov.mapping.mapper.compare import equivalent, without_additions
from restprov.mapping.mapper.walk import holds, map_objects
from restprov.mapping.model import Attribute
from restprov.values.types import Type, Value


class Drift(Weighing):
    fits = staticmethod(element_agrees)

    def unset(self, attribute: Attribute, found: Value, before: Value, at: Spot) -> Value:
        memory = self.memory
        if attribute.computed or attribute.required:
            return first_sight(attribute, found)
        if found is None:
            return None
        vacant = is_vacant(attribute, found)
        if memory.unread and not vacant:
            return first_sight(attribute, found)
        if not attribute.updatable or memory.is_newly_mapped(attribute):
            # An import remembers empty values too, to tell them from those that can't be read.
            memory.note_filled(attribute, at.trail, None if vacant and not memory.imported else found)
            return None
        filled = memory.was_filled(attribute, at.trail, found)
        if filled or (filled is None and vacant):
            return None
        # Undoing this drift must not replace the object.
        drift = without_fixed_parts(attribute, found)
        return drift if vacant else first_sight(attribute, drift)

    def differs(self, attribute: Attribute, ours: Value, found: Value, before: Value, at: Spot) -> Value:
        if self.memory.echoes(attribute, ours, found):
            return ours
        return without_additions(attribute, ours, found)

    def nested(self, attribute: Attribute, ours: Value, found: Value, before: Value, at: Spot) -> Value:
        if ours == found or self.memory.echoes(attribute, ours, found):
            return ours
        if attribute.compare_by and equivalent(attribute, ours, found):
            return ours
        if not attribute.configurable and not holds(attribute, lambda inner: inner.returned != "always"):
            return found
        state = self.inside(attribute, attribute.type, ours, found, None, at)
        return None if found is None and state != ours and is_vacant(attribute, state) else state

    def unmatched(self, attribute: Attribute, type_: Type, ours: Value, found: Value) -> Value:
        return map_objects(
            attribute, found, None, lambda item, _: first_sights(attribute.children, item), type_=type_
        )
