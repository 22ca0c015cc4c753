"""Imports the object again, and checks that the plan after it is empty."""

from collections.abc import Container, Iterator

from restprov.authoring.verify.findings import Finding
from restprov.authoring.verify.specimen import Specimen
from restprov.lifecycle.differences import real_differences
from restprov.lifecycle.identity import import_id, parse_import_id, start_import
from restprov.lifecycle.plan import plan
from restprov.lifecycle.private import Memory
from restprov.lifecycle.refresh import refresh
from restprov.mapping.mapper.walk import Object, holds
from restprov.mapping.model import Attribute
from restprov.values.diagnostics import Diagnostic
from restprov.values.paths import path_text


def check_import(
    specimen: Specimen, config: Object, reported: Container[tuple[str, ...]]
) -> Iterator[Finding]:
    """`reported` has the lineages of the attributes that have a finding already."""

    def is_excused(attribute: Attribute) -> bool:
        """An import can't know what the API withholds or rewrites."""
        is_hidden = attribute.returned != "always" or attribute.compare in ("echo", "superset")
        return is_hidden or attribute.lineage in reported

    mapper = specimen.revision.mapper
    text = import_id(mapper, specimen.state)
    begun = start_import(mapper, parse_import_id(mapper, text))
    assert begun.state is not None
    state, private = refresh(specimen.call(), begun.state, begun.private)
    if state is None:
        raise Diagnostic(f'Importing "{text}" finds nothing.', 'Put all that the read needs into "identity".')
    planned = plan(mapper, config, state, private).state
    for found in real_differences(mapper.attributes, state, planned, Memory.load(mapper, private)):
        attribute = found.attribute
        # Nor can it know that the API filled in a value itself.
        if attribute.computed or found.after is None or holds(attribute, is_excused):
            continue
        words = f'After importing "{text}", a plan changes {path_text(found.path)}: no read gives it.'
        yield Finding("import", attribute.place, words)
