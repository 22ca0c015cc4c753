"""Write-only values are in the configuration alone, and join the plan only to be sent."""

from functools import partial

from restprov.mapping.mapper.compiled import Mapper
from restprov.mapping.mapper.walk import Object, holds, map_objects
from restprov.mapping.model import Attributes


def with_write_only(
    mapper: Mapper, values: Object, config: Object | None, *, unless_changed_from: Object | None = None
) -> Object:
    """Given `unless_changed_from`, only those whose version is the same there as in `values`."""
    if not mapper.write_only or config is None:
        return values
    if unless_changed_from is None:
        return _overlay(mapper.write_only, values, config, by_version=False)
    sending = _overlay(mapper.write_only, unless_changed_from, config, by_version=False)
    return _overlay(mapper.write_only, values, sending, by_version=True)


def _overlay(attributes: Attributes, values: Object, source: Object | None, *, by_version: bool) -> Object:
    if source is None:
        return values
    result = dict(values)
    for attribute in attributes:
        name, version = attribute.name, f"{attribute.name}_version"
        if attribute.write_only:
            changed = by_version and values.get(version) != source.get(version)
            result[name] = None if changed else source[name]
        elif holds(attribute, lambda inner: inner.write_only):
            overlay = partial(_overlay, attribute.children, by_version=by_version)
            in_order = attribute.compare != "unordered"
            result[name] = map_objects(attribute, values[name], source[name], overlay, by_position=in_order)
    return result
