"""Weighs what the API holds against what we have for it, and gives the state."""

from restprov.lifecycle.after_write import AfterWrite, Discrepancy, agrees
from restprov.lifecycle.drift import Drift
from restprov.lifecycle.first_sight import first_sights
from restprov.lifecycle.private import Memory
from restprov.lifecycle.weighing import Spot
from restprov.mapping.mapper.walk import Object
from restprov.mapping.model import Attributes

__all__ = ["Discrepancy", "agrees", "applied", "first_sights", "refreshed"]


def refreshed(attributes: Attributes, stored: Object, found: Object, memory: Memory) -> Object:
    """The stored values, and the API's wherever they don't count as the same."""
    state = Drift(memory).object(attributes, stored, found, None, Spot())
    memory.mark_read()
    return state


def applied(
    attributes: Attributes, planned: Object, found: Object, before: Object | None, memory: Memory
) -> tuple[Object, Memory, list[Discrepancy]]:
    """The plan with its unknowns filled, as Terraform demands, and how the API differs from it."""
    weighing = AfterWrite(memory.after_write(), memory)
    state = weighing.object(attributes, planned, found, before, Spot())
    weighing.memory.mark_read()
    return state, weighing.memory, weighing.discrepancies
