"""Writes that finish later: the job that one starts, or the states that its object goes through."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from restprov.authoring.generate.description.routes import Operation, Route
from restprov.authoring.generate.description.shapes import Shape
from restprov.authoring.generate.entries import Entry, Steps, literal, path_to
from restprov.authoring.generate.envelopes import Content, unwrap
from restprov.authoring.generate.names import IDS, snake_case, words
from restprov.authoring.generate.nearby import Nearby

_JOB_NOUNS = frozenset({"job", "task", "operation", "action"})
_DONE = frozenset({"success", "successful", "succeeded", "complete", "completed", "done", "finished"})
_FAILED = frozenset({"error", "errored", "failed", "failure", "canceled", "cancelled", "aborted"})
# States that pass by themselves. `pending` and its like may wait for a person, so they need more evidence.
_STARTING = frozenset({"creating", "provisioning", "initializing", "building", "deploying", "starting"})
_QUEUED = frozenset({"new", "pending", "queued"})
_RUNNING = frozenset({"running", "in_progress", "processing", "started", "working", "waiting", *_QUEUED})
_CHANGING = frozenset({"updating", "resizing", "migrating", "upgrading", "scaling"})
_ENDING = frozenset({"deleting", "terminating", "destroying"})
_ENDED = frozenset({"deleted", "terminated", "destroyed"})


@dataclass(frozen=True)
class State:
    """An object's field that tells how far it is, with the values that the document lists."""

    path: tuple[str, ...]
    values: list[str]

    def among(self, *kinds: Collection[str]) -> list[str]:
        """Its values that mean one of these words."""
        return [value for value, meaning in self._meanings.items() if any(meaning in kind for kind in kinds)]

    @cached_property
    def _meanings(self) -> dict[str, str]:
        """Each value less the opening that all have, as in `STATE_READY`. `build-failed` means `failed`."""
        columns = zip(*(words(value)[:-1] for value in self.values), strict=False)
        opening = len(list(takewhile(lambda column: len({*column}) == 1, columns)))
        said = {value: words(value)[opening:] for value in self.values}
        return {
            value: parts[-1] if parts[-1] in _FAILED else "_".join(parts) for value, parts in said.items()
        }

    def test(self, root: Steps, values: list[str]) -> str:
        field = path_to([*root, *self.path])
        return (
            f"{field} == {literal(values[0])}"
            if len(values) == 1
            else f"contains({literal(values)}, {field})"
        )


def state_of(shape: Shape, written: Collection[str] = ()) -> State:
    """Find an object's state. One of the `written` fields is the user's to choose, so it is none."""
    for name in ("status", "state", "phase", "provisioning_state"):
        field = shape.spellings.get(name, "")
        if field and field not in written and (values := shape.properties[field].values):
            return State(shape.path(field), [value for value in values if isinstance(value, str)])
    return State((), [])


def wait_until_ready(state: State, write: Operation, *, is_create: bool) -> Entry | None:
    """Draft the wait for an object that a write leaves in a passing state, if it may."""
    is_queued = "202" in write.successes and state.among(_QUEUED)
    if not is_queued and not state.among(_STARTING if is_create else _CHANGING):
        return None
    root, failed = ("response", "object"), state.among(_FAILED)
    wait = Entry(until=f"!({state.test(root, state.among(_STARTING, _QUEUED, _CHANGING, _FAILED))})")
    if failed:
        wait["failed"] = state.test(root, failed)
    return wait


def deletes_later(delete: Operation, state: State) -> bool:
    return "202" in delete.successes or bool(state.among(_ENDING))


def when_ended(state: State, read: Shape) -> str | None:
    """The condition for a read that still gives an object which was deleted, if the API does that."""
    if ended := state.among(_ENDED):
        return state.test(("response", "object"), ended)
    if any(variant.properties.get("deleted", Shape()).values == [True] for variant in read.variants):
        return "response.body.deleted == `true`"
    return None


@dataclass(frozen=True)
class Job:
    """A job that a write starts: the request that polls it, and where the write's reply names it."""

    poll: Operation
    content: Content
    # The way to its ID in the reply. None is for the Location header.
    id_steps: Steps | None
    # The reply shows only the job, and not the object that was written.
    is_reply: bool

    def wait(self, placeholders: Sequence[str]) -> Entry:
        """Draft the wait. `placeholders` are the attributes in the path of the write."""
        if self.id_steps is None:
            given = "response.headers.location"
            wait = Entry(when=given, path="{" + given + "}")
        else:
            given = path_to(["response", "body", *self.id_steps])
            parents = placeholders[: len(self.poll.route.placeholders) - 1]
            wait = Entry(when=given, path=self.poll.route.template([*parents, given]))
        wait.update(_endings(self.content))
        return wait

    def id_of(self, thing: str) -> Steps | None:
        """Where the polled job gives the ID of a `thing`: in `thing_id`, or in `thing.id`."""
        shape = self.content.shape
        if field := shape.spellings.get(f"{thing}_id"):
            return (*self.content.steps, field)
        field = shape.spellings.get(thing, "")
        has_id = "id" in shape.properties.get(field, Shape()).properties
        return (*self.content.steps, field, "id") if has_id else None


def _endings(job: Content) -> dict[str, str]:
    """The `until` and `failed` of a wait for such a job; none if the document doesn't show how it ends."""
    root, state = ("response", "body", *job.steps), state_of(job.shape)
    if (done := state.among(_DONE)) and state.among(_RUNNING, _STARTING):
        failed = state.among(_FAILED)
        return {"until": state.test(root, done)} | ({"failed": state.test(root, failed)} if failed else {})
    if job.shape.properties.get("done", Shape()).kind == "bool" and "error" in job.shape.properties:
        is_done, error = path_to([*root, "done"]), path_to([*root, "error"])
        return {"until": f"{is_done} && !({error})", "failed": f"{is_done} && {error}"}
    return {}


class Jobs:
    """The paths of an API at which a job can be polled."""

    def __init__(self, routes: list[Route]) -> None:
        self._contents: dict[Operation, Content] = {}
        for route in routes:
            poll = route.current("GET")
            # What can be edited is an object, though it be called a task.
            is_editable = route.operations.keys() & {"PUT", "PATCH"}
            if poll and route.is_plain and route.ends_in_placeholder and not is_editable:
                content = unwrap(poll.reply, route.noun)
                if _endings(content) and (_is_called_job(route) or "DELETE" not in route.operations):
                    self._contents[poll] = content
        self._polls = Nearby((poll.route, poll) for poll in self._contents)

    def started_by(self, write: Operation) -> Job | None:
        """Find the job in a write's reply. Of several paths that give it, the nearest is polled."""
        route = write.route
        near = [
            (poll, self._contents[poll])
            for poll in self._polls.around(route)
            if poll.server == write.server and _is_within_reach(poll.route, route)
            if _is_called_job(poll.route) or "202" in write.successes
        ]
        near.sort(key=lambda pair: _distance(pair[0].route, route))
        jobs = (_in_reply(write, poll, content) for poll, content in near)
        if job := next(filter(None, jobs), None):
            return job
        by_location = write.successes.keys() == {"202"} and write.replies_with_header("location")
        return Job(*near[0], None, is_reply=True) if by_location and len(near) == 1 else None


def _is_called_job(route: Route) -> bool:
    return words(route.noun)[-1] in _JOB_NOUNS


def _is_within_reach(poll: Route, write: Route) -> bool:
    """Whether the write's path has the poll's other placeholders. Jobs that are written aren't waited for."""
    shared = poll.shared_segments(write)
    is_own_collection = poll.noun != "action" and (
        shared >= len(poll.segments) - 1 or poll.noun == write.noun
    )
    return not is_own_collection and (len(poll.placeholders) == 1 or shared >= len(poll.segments) - 2)


def _distance(poll: Route, write: Route) -> tuple[int, int, int]:
    shared = poll.shared_segments(write)
    return len(poll.placeholders), max(len(poll.segments) - 2 - shared, 0), -shared


def _in_reply(write: Operation, poll: Operation, content: Content) -> Job | None:
    reply, noun = write.reply, words(poll.route.noun)[-1]
    own_ids = [f"{noun}_{name}" for name in IDS]
    key = next(filter(None, map(content.shape.spellings.get, (*IDS, *own_ids))), None)
    places: dict[Steps, Shape] = {(): reply}
    for name, child in reply.properties.items():
        if snake_case(name) in (noun, f"{noun}s", poll.route.noun, *content.steps):
            places |= {(name, -1): child.element} if child.kind == "list" else {(name,): child}
    for steps, shape in places.items():
        if key and shape.properties.keys() == content.shape.properties.keys():
            return Job(poll, content, (*steps, key), is_reply=not steps or len(reply.properties) == 1)
    named = next(filter(None, map(reply.spellings.get, own_ids)), None)
    return (
        Job(poll, content, (named,), "id" not in reply.spellings)
        if named and "202" in write.successes
        else None
    )
