"""`verify --fix` makes samples hold together, as the resources of one configuration have to."""

import itertools
import threading
from pathlib import Path
from textwrap import dedent

import pytest

from restprov.cli.main import main
from restprov.mapping.document import read_document
from tests.support.mock_api import Reply

FIX = ("--yes", "--fix")
MAPPING = """
version: 1
provider: {name: shop}
defaults: {attributes: {id: {type: string, computed: true}, name: {type: string, required: true}}}
resources:
  bay: {path: /bays, attributes: {holder: string}}
  module:
    path: /modules
    attributes: {bay_id: {type: string, REQUIRED}}
"""
REQUIRED, OPTIONAL = (MAPPING.replace("REQUIRED", f"{key}: true") for key in ("required", "optional"))
SAMPLES = """\
base_bay: {resource: bay, create: {name: restprov-bay}}

first: {resource: module, create: {name: restprov-first, bay_id: "{base_bay.id}"}}

# About the second.
second: {resource: module, create: {name: restprov-second, bay_id: "{base_bay.id}"}}
"""


def saved(name="samples"):
    return read_document(Path(f"{name}.yaml")).data


def holds():
    return main(["verify", "mapping.yaml", "samples.yaml", "--yes"]) == 0


@pytest.mark.parametrize("mapping", [REQUIRED, OPTIONAL], ids=["required", "optional"])
def test_a_sample_that_cannot_share_an_object_gets_a_spare_above_it(verify, api, mapping):
    bays, modules = api.collection("/bays"), api.collection("/modules")

    @api.route("POST /modules")
    def one_to_a_bay(request):
        taken = [module.get("bay_id") for module in modules.items.values()]
        return (
            Reply(400, {"bay_id": ["is already in use"]}) if request.json.get("bay_id", "") in taken else None
        )

    result = verify(mapping, SAMPLES, FIX)

    assert result.status == 0
    assert list(saved()) == list(result.table) == ["base_bay", "first", "base_bay_2", "second"]
    assert saved()["second"]["create"]["bay_id"] == "{base_bay_2.id}"
    assert "\n\n# About the second.\nsecond:" in Path("samples.yaml").read_text()
    assert holds()
    assert bays.items == modules.items == {}


def test_a_spare_that_does_not_help_is_deleted_and_not_saved(verify, api):
    bays = api.collection("/bays")
    api.on("POST /modules", Reply(400, {"bay_id": ["is already in use"]}))
    result = verify(REQUIRED, SAMPLES, FIX)

    assert any(request.json["name"].endswith("7-bay") for request in api.writes if request.path == "/bays")
    assert list(saved()) == list(result.table) == ["base_bay", "first", "second"]
    assert bays.items == {}


def holding(api):
    """A bay's `holder` names the module that is in it."""
    bays, modules = api.collection("/bays"), api.collection("/modules")

    @api.route("GET /bays/{id}")
    def read(request):
        inside = [one["name"] for one in modules.items.values() if one.get("bay_id") == request.params["id"]]
        return bays.read(request) | {"holder": inside[0]} if inside else None


def test_an_optional_reference_goes_if_it_changes_the_other_object(verify, api):
    holding(api)
    result = verify(OPTIONAL, SAMPLES, FIX)

    assert "With bay_id set, the API changes holder of base_bay." in result.out
    assert saved()["first"]["create"] == {"name": "restprov-first"}
    assert saved("mapping")["resources"]["bay"]["attributes"]["holder"] == "string"


def test_a_value_that_a_required_reference_sets_is_the_apis(verify, api):
    holding(api)
    result = verify(REQUIRED, SAMPLES)

    assert result.table["base_bay"]["read"] == "FAIL"
    assert result.fixes == ["give bay.holder `optional: true, computed: true`"]


def test_a_value_whose_removal_works_does_not_become_computed(verify, api):
    holding(api)
    result = verify(REQUIRED, SAMPLES + "bay: {create: {name: full, holder: me}}", FIX)

    assert (result.status, result.table["bay"]["clear"]) == (1, "ok")
    assert "removing it would then have no effect" in result.out
    assert saved("mapping")["resources"]["bay"]["attributes"]["holder"] == "string"


def test_a_written_value_that_changes_later_is_reported_and_gets_no_key(verify, api):
    holding(api)
    result = verify(REQUIRED, SAMPLES.replace("restprov-bay}", "restprov-bay, holder: me}"), FIX)

    assert result.status == 1
    assert "holder has changed since it was written" in result.out
    assert saved("mapping")["resources"]["bay"]["attributes"]["holder"] == "string"


@pytest.mark.parametrize("first_user", ["base_user", "outsider"])
def test_what_takes_only_members_refers_to_one_through_the_membership(verify, api, first_user):
    mapping = """
        version: 1
        provider: {name: shop}
        resources:
          user: {path: /users, attributes: {id: &id {type: string, computed: true}}}
          team: {path: /teams, attributes: {id: *id}}
          member:
            path: /teams/{team}/members/{user}
            update: false
            attributes:
              team: &team {type: string, required: true, validate: {$comment: refers to team.id}}
              user: &user {type: string, required: true, validate: {$comment: refers to user.id}}
          task: {path: /tasks, attributes: {id: *id, team: *team, assignee: *user}}
    """
    samples = f"""
        base_user: {{resource: user}}
        outsider: {{resource: user}}
        team: {{}}
        member: {{create: {{team: "{{team.id}}", user: "{{base_user.id}}"}}}}
        task: {{create: {{team: "{{team.id}}", assignee: "{{{first_user}.id}}"}}}}
    """
    for path in ("/users", "/teams", "/tasks"):
        api.collection(path)
    members, path = {}, "/teams/{team}/members/{user}"
    api.on(f"PUT {path}", lambda request: members.setdefault(request.params["user"], dict(request.params)))
    api.on(f"GET {path}", lambda request: members.get(request.params["user"]))
    api.on(f"DELETE {path}", lambda request: members.pop(request.params["user"]) and 204)
    api.on(
        "POST /tasks", lambda r: None if r.json["assignee"] in members else Reply(400, {"assignee": ["No."]})
    )

    assert verify(dedent(mapping), samples, FIX).status == 0
    assert saved()["task"]["create"]["assignee"] == "{member.user}"


def test_a_spare_gets_the_choice_that_the_refusal_asks_of_it(verify, api):
    bays = api.collection("/bays")
    api.collection("/modules")
    refusal = Reply(400, {"bay_id": ['The holder of the bay must be "sturdy".']})
    api.on(
        "POST /modules", lambda r: None if bays.items[r.json["bay_id"]].get("holder") == "sturdy" else refusal
    )
    mapping = REQUIRED.replace("holder: string", "holder: {type: string, validate: {enum: [light, sturdy]}}")

    assert verify(mapping, SAMPLES, FIX).status == 0
    assert saved()["base_bay_2"]["create"]["holder"] == "sturdy"
    assert "holder" not in saved()["base_bay"]["create"]


def test_a_sample_that_only_its_references_tell_from_another_shares_none_of_them(verify, api):
    mapping = """
        version: 1
        provider: {name: shop}
        defaults: {attributes: {id: {type: string, computed: true}}}
        resources:
          bay: {path: /bays}
          model: {path: /models}
          module:
            path: /modules
            list: true
            unique: [bay_id, model_id]
            attributes: {bay_id: &key {type: string, required: true}, model_id: *key}
    """
    module = '{resource: module, create: {bay_id: "{bay.id}", model_id: "{model.id}"}}'
    for path in ("/bays", "/models", "/modules"):
        api.collection(path)

    assert verify(dedent(mapping), f"bay:\nmodel:\none: {module}\ntwo: {module}\n", FIX).status == 0
    assert saved()["two"]["create"] == {"bay_id": "{bay_2.id}", "model_id": "{model_2.id}"}


def test_a_refused_key_of_a_map_leaves_the_references_beside_it_alone(verify, api):
    api.collection("/bays")
    api.collection("/modules")
    api.on(
        "POST /modules", lambda r: Reply(400, {"extra": {"a": "Unknown."}}) if r.json.get("extra") else None
    )
    mapping = REQUIRED.replace("{bay_id:", "{extra: map(string), bay_id:")

    assert (
        verify(mapping, SAMPLES.replace("restprov-first,", "restprov-first, extra: {a: b},"), FIX).status == 0
    )
    assert saved()["first"]["create"] == {"name": "restprov-first", "bay_id": "{base_bay.id}"}


RACKS = """
version: 1
provider: {name: shop}
defaults: {attributes: {id: {type: string, computed: true}, name: {type: string, required: true}}}
resources:
  maker: {path: /makers}
  site: {path: /sites}
  rack:
    path: /racks
    attributes:
      site_id: {type: string, required: true}
      kind: {type: string, validate: {enum: [open, locked, cooled]}}
  port: {path: /ports, attributes: {rack_id: string, vendor_id: string}}
"""
PORT = "port: {create: {name: restprov-port}}\n"
RACK = """\
site: {create: {name: restprov-site}}
rack: {create: {name: restprov-rack, site_id: "{site.id}"}}
"""


def racked(api, objection):
    """Serve the collections of RACKS. `objection` may refuse a port, given its body and the racks."""
    served = {name: api.collection(f"/{name}s", ids=(f"{name}{n}" for n in range(99))) for name in ["site"]}
    served |= {name: api.collection(f"/{name}s") for name in ("rack", "port")}
    served["maker"] = api.collection("/makers", ids=(f"maker{n}" for n in range(99)))
    api.on("POST /ports", lambda r: (body := objection(r.json, served["rack"].items)) and Reply(400, body))
    return served


def test_a_parent_that_comes_later_in_the_file_is_made_above_with_its_own_parents(verify, api):
    served = racked(api, lambda port, _: None if "rack_id" in port else {"message": "A rack must be set"})
    result = verify(RACKS, PORT + RACK, FIX)

    assert result.status == 0
    assert list(saved()) == ["site_2", "rack_2", "port", "site", "rack"]
    assert saved()["port"]["create"]["rack_id"] == "{rack_2.id}"
    assert saved()["rack_2"]["create"]["site_id"] == "{site_2.id}"
    assert holds()
    assert not any(collection.items for collection in served.values())


def test_a_reference_goes_to_the_resource_that_the_refusal_has_not_found(verify, api):
    refusal = {"vendor_id": ["No Maker matches that key."]}
    racked(api, lambda port, _: None if port.get("vendor_id", "").startswith("maker") else refusal)
    samples = "maker: {create: {name: restprov-maker}}\nport: {create: {name: restprov-port, vendor_id: x}}"

    assert verify(RACKS, samples, FIX).status == 0
    assert saved()["port"]["create"]["vendor_id"] == "{maker.id}"


@pytest.mark.parametrize("refusal", ["That one won't do.", "No Rack matches. Name it by a unique key."])
def test_each_kind_of_a_parent_is_tried_until_one_will_do(verify, api, refusal):
    def only_cooled(port, racks):
        is_cooled = racks.get(port.get("rack_id"), {}).get("kind") == "cooled"
        return None if is_cooled else {"rack_id": [refusal]}

    served = racked(api, only_cooled)
    mapping = RACKS.replace("rack_id: string", "rack_id: {type: string, required: true}")
    result = verify(mapping, RACK + 'port: {create: {name: restprov-port, rack_id: "{rack.id}"}}', FIX)
    spare = saved()["port"]["create"]["rack_id"].strip("{}").removesuffix(".id")

    assert result.status == 0
    assert list(saved()) == ["site", "rack", spare, "port"]
    assert saved()[spare]["create"]["kind"] == "cooled"
    assert holds()
    assert not any(collection.items for collection in served.values())


def test_a_sample_that_fails_after_all_is_not_left_referring_to_its_spare(verify, api):
    racked(api, lambda port, _: None if "rack_id" in port else {"message": "A rack must be set"})
    api.on("POST /ports", lambda _: Reply(401, {}) if api.log.count("POST /ports") > 2 else None)
    verify(RACKS, PORT + RACK, FIX)

    assert saved()["port"] == {"create": {"name": "restprov-port"}}
    assert list(saved()) == ["port", "site", "rack"]


def test_a_parent_gets_the_flag_that_the_refusal_speaks_of(verify, api):
    def only_active(port, racks):
        is_active = racks.get(port.get("rack_id"), {}).get("is_active")
        return None if is_active else {"message": "Cannot add a port to an inactive rack"}

    racked(api, only_active)
    mapping = RACKS.replace("rack_id: string", "rack_id: {type: string, required: true}")
    mapping = mapping.replace("kind: {", "is_active: bool\n      kind: {")
    result = verify(mapping, RACK + 'port: {create: {name: restprov-port, rack_id: "{rack.id}"}}', FIX)
    spare = saved()["port"]["create"]["rack_id"].strip("{}").removesuffix(".id")

    assert (result.status, saved()[spare]["create"]["is_active"]) == (0, True)


def test_a_value_that_is_named_like_its_own_resource_is_no_reference(verify, api):
    api.collection("/prefixes")
    refusal = Reply(400, {"prefix": ["Invalid IP address"]})
    api.on("POST /prefixes", lambda request: None if "/" in request.json["prefix"] else refusal)
    mapping = RACKS + "  prefix: {path: /prefixes, attributes: {prefix: {type: string, required: true}}}\n"

    assert verify(mapping, "prefix: {create: {name: restprov-a, prefix: restprov-b}}", FIX).status == 0
    assert saved()["prefix"]["create"]["prefix"].startswith("198.51.100.")


def test_a_field_that_is_secret_in_one_resource_is_shown_in_another(verify, api):
    api.collection("/makers", store=lambda item: item | {"code": "made-up-secret"})
    api.collection("/sites", store=lambda item: item | {"code": "plain-code"})
    api.on("POST /ports", Reply(400, {"message": "Neither plain-code nor made-up-secret will do"}))
    secret = "attributes: {code: {type: string, computed: true, sensitive: true}}"
    mapping = RACKS.replace("{path: /makers}", f"{{path: /makers, {secret}}}")
    result = verify(mapping, "maker: {create: {name: m}}\nsite: {create: {name: s}}\n" + PORT, ("--yes",))

    assert "Neither plain-code nor (sensitive) will do" in result.out


def test_a_spare_that_only_another_spare_refers_to_stays_in_the_file(verify, api):
    def only_in_the_north(port, racks):
        site = served["site"].items[racks[port["rack_id"]]["site"]]
        return None if site.get("kind") == "north" else {"rack_id": ["The rack's site is of the wrong sort."]}

    served = racked(api, only_in_the_north)
    kind = "attributes: {kind: {type: string, validate: {enum: [south, north]}}}"
    mapping = RACKS.replace("rack_id: string", "rack_id: {type: string, required: true}")
    mapping = mapping.replace("{path: /sites}", f"{{path: /sites, {kind}}}").replace("site_id", "site")
    samples = RACK.replace("site_id", "site") + 'port: {create: {name: restprov-port, rack_id: "{rack.id}"}}'

    assert verify(mapping, samples, FIX).status == 0
    assert holds()
    assert not any(collection.items for collection in served.values())


def test_a_resource_that_a_refusal_only_mentions_in_passing_gives_no_id(verify, api):
    racked(api, lambda _port, _: {"vendor_id": ["No such vendor at this site."]})
    verify(RACKS, "site: {create: {name: s}}\nport: {create: {name: p, vendor_id: x}}", FIX)

    posts = [request.json for request in api.writes if str(request) == "POST /ports"]
    assert len(posts) > 1
    assert not any(str(post.get("vendor_id")).startswith("site") for post in posts)


def test_a_refusal_does_not_show_the_secret_of_another_resource(verify, api):
    api.collection("/makers")
    api.on("POST /ports", Reply(409, {"conflict": {"pin": "tok-9f8e7d6c"}, "message": "No way"}))
    mapping = RACKS.replace("/makers}", "/makers, attributes: {pin: {type: string, sensitive: true}}}")
    result = verify(mapping, "maker: {create: {name: m}}\n" + PORT, ("--yes",))

    assert "No way" in result.out
    assert "tok-9f8e7d6c" not in result.out


def test_an_object_that_a_later_sample_deletes_is_a_mismatch(verify, api):
    served = racked(api, lambda _port, _: served["maker"].items.clear())
    result = verify(RACKS, "maker: {create: {name: m}}\n" + PORT, ("--yes",))

    assert result.table["maker"]["read"] == "FAIL"
    assert "gone since it was written" in result.out


def test_a_list_that_only_a_later_sample_fills_gets_its_type(verify, api):
    def add_to_makers(port, _):
        for maker in served["maker"].items.values():
            maker["ports"] = [{"name": port["name"]}]

    served = racked(api, add_to_makers)
    ports = "{ports: {type: list(integer), computed: true}}"
    mapping = RACKS.replace("/makers}", f"/makers, attributes: {ports}}}")

    assert verify(mapping, "maker: {create: {name: m}}\n" + PORT, FIX).status == 0
    assert saved("mapping")["resources"]["maker"]["attributes"]["ports"]["type"] == "dynamic"
    assert holds()


TWO = """
version: 1
provider: {name: shop}
defaults: {attributes: {id: {type: integer, computed: true}, name: {type: string, required: true}}}
resources:
  domain: {path: /domains}
  hook: {path: /hooks, attributes: {ATTRIBUTES}}
"""
DOMAIN = "domain: {create: {name: restprov-a.example.com}}\n"


def two(api, attributes):
    collections = (api.collection(path, ids=itertools.count(7)) for path in ("/domains", "/hooks"))
    return TWO.replace("ATTRIBUTES", attributes), *collections


@pytest.mark.parametrize("stage", ["first", "second"])
def test_a_value_that_makes_the_api_refuse_other_objects_is_dropped(verify, api, stage):
    mapping, domains, hooks = two(api, "note: string, event: string")

    @api.route("POST /domains")
    def call_hooks(_):
        is_armed = any(hook.get("event") == stage for hook in hooks.items.values())
        return Reply(500, {"message": "the note is odd"}) if is_armed else None

    hook = "hook: {create: {name: restprov-h, note: x, event: first}, update: {note: y, event: second}}"
    result = verify(mapping.replace("/domains}", "/domains, list: true}"), DOMAIN + hook, FIX)

    assert result.status == 0
    assert stage not in str(saved()["hook"])
    assert (saved()["hook"]["create"]["note"], saved()["hook"]["update"]["note"]) == ("x", "y")
    assert "the API refuses a shop_domain. The sample now does without event." in result.out
    assert "dropped a value of event" in Path("samples.yaml").read_text()
    assert domains.items == hooks.items == {}


def test_a_harmful_value_that_only_the_update_sets_is_dropped(verify, api):
    mapping, _, hooks = two(api, "event: string")
    api.on("POST /domains", lambda _: Reply(403, {}) if "second" in str(hooks.items) else None)
    result = verify(mapping, DOMAIN + "hook: {create: {name: restprov-h}, update: {event: second}}", FIX)

    assert (result.status, saved()["hook"]) == (0, {"create": {"name": "restprov-h"}})


@pytest.mark.parametrize(("route", "verdict"), [("POST /domains", "FAIL"), ("DELETE /domains/{id}", "ok")])
def test_no_witness_follows_one_that_stays_and_only_a_refusal_is_blamed(verify, api, route, verdict):
    mapping, domains, hooks = two(api, "a: string, event: string")

    @api.route(route)
    def fail(request):
        if hooks.items and request.method == "POST":
            domains.create(request)
        return Reply(500, {}) if hooks.items else None

    result = verify(mapping, DOMAIN + "hook: {create: {name: restprov-h, a: x, event: first}}", FIX)

    assert sum(b"restprov5" in request.body for request in api.writes) == 1
    assert (result.table["hook"]["create"], result.table["domain"]["delete"]) == (verdict, "ok")


@pytest.mark.parametrize("status", [429, 403, 503])
def test_a_witness_that_fails_once_costs_no_value(verify, api, status):
    mapping, *_ = two(api, "event: string")
    failures = [Reply(status, {})]
    api.on("POST /domains", lambda r: failures.pop() if "restprov5" in r.json["name"] and failures else None)
    result = verify(mapping, DOMAIN + "hook: {create: {name: restprov-h, event: first}}", FIX)

    assert (result.status, saved()["hook"]["create"]["event"], failures) == (0, "first", [])


def test_a_refused_witness_undoes_no_fix_that_another_sample_makes_meanwhile(verify, api):
    mapping = TWO.replace("ATTRIBUTES", "event: string").replace(
        "/domains}", "/domains, attributes: {tag: string}}"
    )
    api.collection(
        "/domains", ids=itertools.count(1), store=lambda item: item | {"tag": item.get("tag", "").upper()}
    )
    api.collection("/hooks", ids=itertools.count(1))
    witness = threading.Event()

    @api.route("POST /domains")
    def interleave(request):
        if request.json["name"] == "restprov5-a.example.com" and not witness.is_set():
            witness.set()
            return Reply(403, {}, delay=1)
        return None if "full" not in request.json["name"] or witness.wait(2) else 500

    samples = """
        base: {resource: domain, create: {name: restprov-a.example.com}}
        domain: {create: {name: restprov-full, tag: Red}}
        hook: {create: {name: "restprov-{base.id}", event: first}}
    """
    verify(mapping, samples, (*FIX, "--parallel", "2"))

    assert saved("mapping")["resources"]["domain"]["attributes"]["tag"]["compare"] == "case_insensitive"


def test_no_sample_is_blamed_where_the_api_takes_no_second_witness_anyway(verify, api):
    mapping, domains, _ = two(api, "event: string")
    api.on("POST /domains", lambda _: Reply(403, {"message": "Only one"}) if domains.items else None)
    result = verify(mapping, DOMAIN + "hook: {create: {name: restprov-h, event: first}}", FIX)

    assert (result.status, saved()["hook"]["create"]["event"]) == (0, "first")
    assert "refuses a shop_domain" not in result.out


def test_an_address_moves_into_the_domain_that_the_api_misses(verify, api):
    mapping, *_ = two(api, "to: {type: string, required: true}")
    missing = Reply(400, {"to": ["Domain not found."]})
    api.on("POST /hooks", lambda r: None if r.json["to"].endswith("@restprov-a.example.com") else missing)
    result = verify(mapping, DOMAIN + "hook: {create: {name: restprov-h, to: restprov@example.com}}", FIX)

    assert (result.status, saved()["hook"]["create"]["to"]) == (0, "restprov@{domain.name}")


@pytest.mark.parametrize(
    ("description", "target"), [("The domain to call", "{domain.id}"), ("The domain keeper", 2147000002)]
)
def test_a_descriptions_subject_tells_what_a_required_number_refers_to(verify, api, description, target):
    mapping, domains, _ = two(api, f"target: {{type: integer, required: true, description: {description}}}")
    missing = Reply(400, {"target": ["Object does not exist."]})
    api.on("POST /hooks", lambda request: None if str(request.json["target"]) in domains.items else missing)
    verify(mapping, DOMAIN + "hook: {create: {name: restprov-h, target: 2147000002}}", FIX)

    assert saved()["hook"]["create"]["target"] == target


@pytest.mark.parametrize(
    ("refusal", "target"), [("Domain does not exist", "{domain.id}"), ("Domain keeper not found", 2147000002)]
)
def test_a_refusal_names_a_resource_only_at_the_end_of_its_subject(verify, api, refusal, target):
    mapping, domains, _ = two(api, "target: {type: integer, required: true}")
    missing = Reply(400, {"target": [refusal]})
    api.on("POST /hooks", lambda request: None if str(request.json["target"]) in domains.items else missing)
    verify(mapping, DOMAIN + "hook: {create: {name: restprov-h, target: 2147000002}}", FIX)

    assert saved()["hook"]["create"]["target"] == target


def test_a_parent_in_a_path_is_tried_by_its_name_after_a_page_that_says_nothing(verify, api):
    mapping = TWO.replace("ATTRIBUTES", "domain: {type: string, required: true}")
    api.collection("/domains", ids=itertools.count(1))
    api.collection("/domains/restprov-a.example.com/hooks", ids=itertools.count(1))
    api.on("POST /domains/1/hooks", Reply(404, "<html><title>Oops</title></html>"))
    samples = DOMAIN + "hook: {create: {name: restprov-h, domain: '{domain.id}'}}"
    result = verify(mapping.replace("/hooks", "'/domains/{domain}/hooks'"), samples, FIX)

    assert (result.status, saved()["hook"]["create"]["domain"]) == (0, "{domain.name}")


def test_an_added_field_goes_again_if_its_create_fails_in_another_way(verify, api):
    mapping, *_ = two(api, "")
    missing = Reply(400, {"domain_id": ["This field is required."]})
    api.on("POST /hooks", lambda request: Reply(401, {}) if "domain_id" in request.json else missing)
    verify(mapping, DOMAIN + "hook: {create: {name: restprov-h}}", FIX)

    assert saved("mapping")["resources"]["hook"]["attributes"] == {}


def test_an_unmapped_foreign_key_gets_the_type_of_its_target(verify, api):
    mapping, *_ = two(api, "")
    missing = Reply(400, {"domain_id": ["This field is required."]})
    api.on("POST /hooks", lambda request: None if type(request.json.get("domain_id")) is int else missing)
    result = verify(mapping, DOMAIN + "hook: {create: {name: restprov-h}}", FIX)

    assert (result.status, saved()["hook"]["create"]["domain_id"]) == (0, "{domain.id}")


def test_a_field_that_the_api_wants_if_only_as_null_is_sent_so(verify, api):
    mapping, _, hooks = two(api, "parent: integer")
    missing = Reply(400, {"parent": ["This field is required."]})
    api.on("POST /hooks", lambda request: None if "parent" in request.json else missing)
    result = verify(mapping, "hook: {create: {name: restprov-h}}", FIX)

    assert result.status == 0
    assert saved("mapping")["resources"]["hook"]["create"]["body"] == "merge({parent: `null`}, fields)"
    assert holds() and hooks.items == {}


def test_a_value_that_an_earlier_object_lacks_does_not_become_required(verify, api):
    mapping, _, hooks = two(api, "position: integer")

    @api.route("POST /hooks")
    def one_to_a_position(request):
        taken = [hook.get("position") for hook in hooks.items.values()]
        return Reply(500, {}) if request.json.get("position") in taken else None

    samples = "base: {resource: hook, create: {name: a}}\nhook: {create: {name: b, position: 4}}"
    verify(mapping, samples, FIX)

    assert saved("mapping")["resources"]["hook"]["attributes"]["position"] == "integer"
    assert holds()
