"""Takes samples through their life under a real CLI, with none of verify's code, and says where each fails.

All samples share each run of the CLI. One that fails is taken out, with those that refer to it.
"""

import json
import re
import shutil

from restprov.mapping.document import read_document
from restprov.mapping.loader import load_mapping
from restprov.testing import Workspace

REFERENCE = re.compile(r"(?<![${\\])\{([A-Za-z_]\w*)((?:\.\w+)+)\}")
# Servers on SQLite refuse parallel writes.
SERIAL = "-parallelism=1"


class Judge:
    def __init__(self, cli, folder, provider, mapping, samples, env):
        self.samples = read_document(samples).data
        self.types = {name: f"{provider}_{data.get('resource', name)}" for name, data in self.samples.items()}
        self.identities = {type_: entry.identity for type_, entry in load_mapping(mapping).resources.items()}
        self.ours, self.other = (Workspace(cli, folder / name) for name in ("ours", "other"))
        for workspace in (self.ours, self.other):
            workspace.env |= env
            workspace.timeout = 3600
            workspace.install(mapping)
        (schema,) = json.loads(self.ours.run("providers", "schema", "-json").stdout)[
            "provider_schemas"
        ].values()
        self.schemas = {name: one["block"]["attributes"] for name, one in schema["resource_schemas"].items()}
        # By sample, the stage at which it failed and what the CLI said.
        self.failures = {}
        # By sample, the configured attributes that no read gives. An import has to send them again.
        self.unreadable = {}

    def run(self):
        created = {name: data.get("create") or {} for name, data in self.samples.items()}
        updated = {name: created[name] | (data.get("update") or {}) for name, data in self.samples.items()}
        self._apply("create", created)
        before = self.ours.instances
        self._apply("update", updated)
        self._import("import", updated)
        self._drift(created, updated, before)
        least = {name: self._least(name, values) for name, values in updated.items()}
        self._keep_needed_references(least, updated)
        self._apply("unset", least)
        self._import("import after unset", least)
        self._destroy(least)

    def _least(self, name, values):
        """The values that the schema requires. A sample that others refer to stays as it is."""
        if any(name in self._needs(other) for other in self.samples):
            return values
        return {
            key: value for key, value in values.items() if self.schemas[self.types[name]][key].get("required")
        }

    def _keep_needed_references(self, least, updated):
        """Try the removals. Where the API refuses, keep the references, since it may want one of several."""
        self._write(self.ours, least, self._alive())
        for error in self.ours.apply(SERIAL, fails=None).errors:
            if (name := error.address.partition(".")[2]) in least:
                keys = {
                    key
                    for key, value in updated[name].items()
                    if REFERENCE.search(json.dumps(value, default=str))
                }
                keys |= {key.removesuffix("_id") + "_type" for key in keys if key.endswith("_id")}
                least[name] = least[name] | {
                    key: value for key, value in updated[name].items() if key in keys
                }

    def _apply(self, stage, values):
        """Apply the values, and check that the next plan is empty and warns of nothing."""
        self._until_clean(stage, self.ours, values, lambda: self.ours.apply(SERIAL, fails=None))
        plan = self._until_clean(stage, self.ours, values, lambda: self.ours.plan(fails=None))
        for address, change in plan.changes.items():
            self._fail(address, stage, f"the next plan would {change.action} {sorted(change.changed)}")
        self._fail_on_warnings(stage, plan)

    def _import(self, stage, values):
        """Import each object into the same block in another state, which must plan nothing."""
        (self.other.directory / "terraform.tfstate").unlink(missing_ok=True)
        identities = {
            address: self._import_keys(address, one) for address, one in self.ours.instances.items()
        }
        plan = self._until_clean(stage, self.other, values, lambda: self.other.plan(fails=None), identities)
        for address, change in plan.changes.items():
            tops = {re.match(r"\w+", path)[0] for path in change.changed}
            if change.action == "update" and all(self._is_unread(change, path) for path in change.changed):
                self.unreadable.setdefault(address.partition(".")[2], set()).update(tops)
            elif change.action != "no-op":
                self._fail(address, stage, f"the plan would {change.action} {sorted(change.changed)}")
        self._fail_on_warnings(stage, plan)

    def _import_keys(self, address, instance):
        """How an import block names the object. OpenTofu has no resource identity, so it gets the ID."""
        if identity := instance.get("identity"):
            return {"identity": identity}
        parts = [str(instance["attributes"][name]) for name in self.identities[address.partition(".")[0]]]
        escaped = [part.replace("%", "%25").replace("/", "%2F") for part in parts[:-1]]
        return {"id": "/".join(escaped + parts[-1:]) or "-"}

    @staticmethod
    def _is_unread(change, path):
        """Whether the import got no value at all for this changed path."""
        value = change.before
        for step in re.findall(r"[^.\[\]]+", path):
            value = value[int(step)] if isinstance(value, list) else value.get(step)
        return value is None

    def _drift(self, created, updated, before):
        """Change the objects back behind our state's back. Our plan must see that, and our apply undo it."""
        instances, values = self.ours.instances, dict(updated)
        for name in self._alive():
            old, new = before.get(self._address(name), {}), instances[self._address(name)]
            fixed = {*self.identities[self.types[name]], *self.unreadable.get(name, ())}
            if old.get("attributes", {}).get("id") == new["attributes"].get("id"):
                values[name] = created[name] | {
                    key: updated[name][key] for key in fixed & updated[name].keys()
                }
        shutil.copy(self.ours.directory / "terraform.tfstate", self.other.directory)
        plan = self._until_clean("drift", self.other, values, lambda: self.other.plan(fails=None))
        values |= {
            a.partition(".")[2]: updated[a.partition(".")[2]]
            for a, c in plan.changes.items()
            if c.action == "replace"
        }
        self._write(self.other, values, self._alive())
        targets = [f"-target={a}" for a, change in plan.changes.items() if change.action == "update"]
        result = self.other.apply(SERIAL, *targets, fails=None) if targets else None
        for error in result.errors if result else ():
            self._fail(error.address, "drift", f"changing it back: {error}")
        seen = self._until_clean("drift", self.ours, updated, lambda: self.ours.plan(fails=None)).actions
        for address in (target.partition("=")[2] for target in targets):
            if seen.get(address) != "update":
                self._fail(address, "drift", f"the plan is {seen.get(address, 'empty')}")
        self._apply("drift", updated)

    def _destroy(self, values):
        """Destroy children before their parents, so that no parent's delete can pass for a child's."""
        left = self._alive()
        self._write(self.other, values, left)
        while left:
            parents = set().union(*map(self._needs, left))
            self._destroy_some({self._address(name) for name in left if name not in parents})
            left = [name for name in left if name in parents]

    def _destroy_some(self, addresses):
        """Destroy these. A plan from a copy of the state must then find each of them gone."""
        targets = [f"-target={address}" for address in addresses]
        shutil.copy(self.ours.directory / "terraform.tfstate", self.other.directory)
        result = self.ours.destroy(SERIAL, *targets, fails=None)
        for error in result.errors:
            self._fail(error.address, "destroy", error)
        kept = {warning.address for warning in result.warnings if "isn't deleted" in warning}
        # A plan with an error reports no drift, so each object whose read fails has to leave the state.
        while (plan := self.other.plan("-refresh-only", *targets, fails=None)).errors:
            for error in plan.errors:
                self._fail(error.address, "destroy", error)
            self.other.run("state", "rm", *{error.address for error in plan.errors})
        drift = (message["change"] for message in plan.messages if message["type"] == "resource_drift")
        gone = {change["resource"]["addr"] for change in drift if change["action"] == "delete"}
        stuck = addresses & self.ours.instances.keys()
        for address in addresses - gone - kept - stuck:
            self._fail(address, "destroy", "no refresh finds it gone")
        for address in stuck:
            self._fail(address, "destroy", "it is still in the state")
        if stuck:
            self.ours.run("state", "rm", *stuck)

    def _until_clean(self, stage, workspace, values, command, imports=None):
        """Run the command until it passes, without the samples that it fails on."""
        while True:
            alive = self._alive()
            self._write(workspace, values, alive, imports)
            result = command()
            if not result.errors:
                return result
            for error in result.errors:
                self._fail(error.address or self._address_in(error, result), stage, error)
            if self._alive() == alive:
                # What can't even be destroyed has to leave the state, or no other sample gets further.
                stuck = workspace.instances.keys() - set(map(self._address, alive))
                assert stuck, result.errors
                workspace.run("state", "rm", *stuck)

    def _address_in(self, error, result):
        """The sample that an error with no address is about, by the file or the type that it names."""
        for found in (message.get("diagnostic", {}) for message in result.messages):
            if (found.get("summary"), found.get("detail", "")) == (
                error.summary,
                error.detail,
            ) and "range" in found:
                name = found["range"]["filename"].removeprefix("sample-").removesuffix(".tf.json")
                if name not in self.failures:
                    return self._address(name)
        named = (self._address(name) for name in self._alive() if f" {self.types[name]} " in str(error))
        # The delete of a replacement names neither.
        errored = (
            one["hook"]["resource"]["addr"] for one in result.messages if one["type"] == "apply_errored"
        )
        alive = set(map(self._address, self._alive()))
        return next(named, None) or next((address for address in errored if address in alive), "")

    def _fail_on_warnings(self, stage, plan):
        for warning in plan.warnings:
            if "deprecated" not in warning.summary.lower():
                self._fail(warning.address, stage, warning)

    def _fail(self, address, stage, why):
        if (name := address.partition(".")[2]) in self.samples:
            self.failures.setdefault(name, (stage, " ".join(str(why).split())))
            for other in self.samples if stage != "destroy" else ():
                if name in self._needs(other) and other not in self.failures:
                    self._fail(self._address(other), stage, f"it refers to {name}")

    def _alive(self):
        return [name for name in self.samples if name not in self.failures]

    def _needs(self, name):
        return {found[1] for found in REFERENCE.finditer(json.dumps(self.samples[name], default=str))}

    def _address(self, name):
        return f"{self.types[name]}.{name}"

    def _write(self, workspace, values, names, imports=None):
        """Write each sample's block into a file of its own."""
        for file in workspace.directory.glob("sample-*.tf.json"):
            file.unlink()
        for name in names:
            body = self._object(self.schemas[self.types[name]], values[name])
            blocks = {"resource": {self.types[name]: {name: body}}}
            if imports is not None:
                blocks["import"] = {"to": self._address(name)} | imports[self._address(name)]
            workspace.write(json.dumps(blocks, default=float), f"sample-{name}.tf.json")

    def _object(self, attributes, values):
        return {
            key: self._value(attributes[key], value) for key, value in values.items() if value is not None
        }

    def _value(self, attribute, value):
        if nested := attribute.get("nested_type"):
            mode, children = nested["nesting_mode"], nested["attributes"]
            if mode == "map":
                return {key: self._object(children, item) for key, item in value.items()}
            return (
                self._object(children, value)
                if mode == "single"
                else [self._object(children, v) for v in value]
            )
        return self._typed(attribute["type"], value)

    def _typed(self, type_, value):
        if isinstance(value, str):
            text = value.replace("${", "$${").replace("%{", "%%{")
            return REFERENCE.sub(lambda found: f"${{{self._address(found[1])}{found[2]}}}", text)
        if not isinstance(value, dict | list):
            return value
        inner = type_[1] if isinstance(type_, list) and type_[0] != "object" else "dynamic"
        if isinstance(value, dict):
            value = {key: self._typed(inner, item) for key, item in value.items()}
        else:
            value = [self._typed(inner, item) for item in value]
        # Where the schema has a string, this is a `json` attribute.
        return json.dumps(value, default=float) if type_ == "string" else value
