"""What a person who had watched every run would know about one object."""

from tests.reliability.fields.shape import Leaves


class History:
    def __init__(self):
        self.accepted = {}  # its leaves when restprov last wrote or first saw them; any other is drift
        self.configured = Leaves()  # at the last apply
        self.ours = {}  # the leaves that an apply has surely set
        self.claimed = set()  # the paths that an apply may have set, also one that failed
        self.uncleared = set()  # the paths that were set to the API's own default, and then unset
        self.inherited = {}  # its leaves at the import
        self.is_taken_over = False  # by an import or `adopt`
        self.is_just_imported = False  # No apply has changed anything since.
        self.has_gaps = (
            False  # After a fault or an edit of the mapping, nobody can tell that it is untouched.
        )
        self.is_settled = False  # The last plan was empty.

    def note_takeover(self, leaves, *, imported):
        self.is_taken_over, self.is_just_imported = True, imported
        self.inherited = leaves if imported else {}

    def note_mapping(self, old, new, leaves):
        """What is newly mapped is seen for the first time, and what is no longer mapped isn't ours."""
        self.has_gaps = True
        self.ours = {path: value for path, value in self.ours.items() if new.attribute(path)}
        for path in filter(new.attribute, leaves):
            if not old.attribute(path):
                self.accepted[path] = leaves[path]
            elif old.supersets(path) - new.supersets(path) and path not in self.ours:
                self.accepted.pop(path, None)  # Taking `superset` off makes the rest drift.
                self.is_settled = False

    def note_apply(self, change, *, failed):
        configured = change.configured
        paths = {*configured, *configured.containers}
        paths |= self.claimed if change.is_unfinished else set()
        self.has_gaps |= bool(change.struck)
        self.is_settled = False
        if failed:
            self.claimed |= paths
            self.accepted, self.ours = {}, {}
            return
        if change.said:
            self.uncleared |= change.defaults_unset()
        self.configured = configured
        if change.action != "no-op":
            self.ours, self.claimed, self.is_just_imported = configured, paths, False
        if change.api.writes:
            self.accepted = dict(change.api.leaves)

    def note_converged(self, change):
        self.is_settled = change.action == "no-op"
        self.accepted = dict(change.api.leaves)

    def was_set(self, path):
        return path in self.claimed or self.configured.has(path)
