"""The `import` step: imports the object again, and checks that the plan after it is empty."""

from collections.abc import Container, Iterator

from restprov.authoring.verify.results import StepDiagnostic
from restprov.authoring.verify.testobject import TestObject
from restprov.lifecycle.import_state import parse_import_id, start_import
from restprov.lifecycle.read import read
from restprov.mapping.mapper.identity import import_id
from restprov.mapping.mapper.walk import Object, holds
from restprov.mapping.model import Attribute
from restprov.values.diagnostics import Diagnostic
from restprov.values.paths import path_text


def check_import(
    obj: TestObject, config: Object, reported: Container[tuple[str, ...]]
) -> Iterator[StepDiagnostic]:
    """Report each attribute that a plan would change after an import, unless it is in `reported`."""

    def is_exempt(attribute: Attribute) -> bool:
        """Skip what an import can't know: values that the API withholds or rewrites."""
        is_hidden = attribute.returned != "always" or attribute.compare in ("echo", "superset")
        return is_hidden or attribute.lineage in reported

    mapper = obj.revision.mapper
    text = import_id(mapper, obj.state)
    begun = start_import(mapper, parse_import_id(mapper, text))
    assert begun.state is not None
    imported = read(obj.call(), begun.state, begun.private)
    if imported.state is None:
        raise Diagnostic(f'Importing "{text}" finds nothing.', 'Put all that the read needs into "identity".')
    for found in dict.fromkeys(
        leaf.owner for leaf in obj.planned_writes(config, imported) if not leaf.is_unset
    ):
        attribute = found.attribute
        # Nor can it know that the API filled in a value itself.
        if attribute.computed or holds(attribute, is_exempt):
            continue
        words = f'After importing "{text}", a plan changes {path_text(found.path)}: no read gives it.'
        yield StepDiagnostic("import", attribute.place, words)
