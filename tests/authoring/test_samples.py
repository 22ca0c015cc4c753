"""`restprov samples`."""

import ipaddress
import json
import random
import re

import pytest

from restprov.authoring.verify.samples import read_samples
from restprov.cli.main import main
from restprov.mapping.document import read_document
from restprov.mapping.loader import load_mapping
from tests.support.verifying import widget

SHOP = """
version: 1
provider: {name: shop}
defaults:
  attributes:
    id: {type: integer, computed: true}
    name: {type: string, required: true}
resources:
  shelf:
    path: /stores/{store}/shelves
    attributes:
      store: {type: integer, required: true}
      supplier_id: integer
      tags: {type: list(integer), validate: {$comment: refers to label.id}}
      parent: integer
      courier_id: integer
  store:
    path: /stores
    attributes: {flagship: {type: integer, validate: {$comment: refers to shelf.id}}}
  supplier: {path: /suppliers}
  label: {path: /labels}
"""


@pytest.fixture
def draft(tmp_path):
    def run(mapping):
        """The drafted samples, once verify's own check has passed them."""
        file = tmp_path / "samples.yaml"
        (source := tmp_path / "shop.yaml").write_text(mapping)
        assert main(["samples", str(source), "--output", str(file), "--force"]) == 0
        read_samples(file, load_mapping(source))
        return read_document(file).data

    return run


def test_parents_and_foreign_keys_refer_to_base_samples_that_come_first(draft):
    samples = draft(SHOP)

    assert list(samples)[-4:] == ["shelf", "store", "supplier", "label"]
    assert samples["shelf"]["create"] | {"name": ""} == {
        "name": "",
        "store": "{base_store.id}",
        "supplier_id": "{base_supplier.id}",
        "tags": ["{base_label.id}"],
        "parent": "{base_shelf.id}",
    }
    assert samples["store"]["create"]["flagship"] == "{base_shelf.id}"
    assert samples["base_shelf"].keys() == {"resource", "create"}
    assert samples["base_shelf"]["create"].keys() == {"name", "store"}


def test_a_list_is_left_out_if_the_other_side_sets_the_same_relation(draft):
    shelves = "{shelves: {type: list(integer), validate: {$comment: refers to shelf.id}}}"
    samples = draft(SHOP.replace("{path: /labels}", f"{{path: /labels, attributes: {shelves}}}"))

    assert "tags" not in samples["shelf"]["create"]
    assert samples["label"]["create"].keys() == {"name"}


def test_each_name_has_the_prefix_and_no_two_are_the_same(draft):
    names = [
        part["name"] for sample in draft(SHOP).values() for key, part in sample.items() if key != "resource"
    ]

    assert len(set(names)) == len(names) == 12
    assert all(name.startswith("restprov-") for name in names)


@pytest.mark.parametrize(
    "attribute",
    [
        "bool",
        "map(string)",
        "dynamic",
        "json",
        "{type: map(string), validate: {propertyNames: {enum: [a, b]}}}",
        "{type: string, validate: {enum: ['', a, b]}}",
        "{type: string, validate: {pattern: '^[A-Z]{3}-[0-9]{2}$'}}",
        "{type: string, validate: {maxLength: 5}}",
        "{type: string, validate: {minLength: 50}}",
        "{type: integer, validate: {minimum: 1000, maximum: 1001}}",
        "{type: integer, validate: {multipleOf: 256}}",
        "{type: number, validate: {minimum: 0, maximum: 1}}",
        "{type: set(string), validate: {minItems: 3}}",
        "{type: list(object), attributes: {port: {type: integer, required: true}}}",
        *(
            f"{{type: string, validate: {{format: {name}}}}}"
            for name in (
                "date",
                "date-time",
                "time",
                "duration",
                "email",
                "hostname",
                "ipv4",
                "ipv6",
                "uri",
                "uuid",
            )
        ),
    ],
)
def test_an_attribute_gets_two_different_values_that_its_rules_accept(draft, attribute):
    sample = draft(widget(f"it: {attribute}"))["widget"]

    assert sample["create"]["it"] not in (None, "", sample["update"]["it"])


def test_addresses_are_reserved_ones_whatever_the_examples_say(draft):
    examples = {
        "server": "db.corp.com",
        "hook": "https://corp.com/x",
        "contact": "ada@corp.com",
        "dns": "8.8.8.8",
    }
    attributes = [
        f"{name}: {{type: string, validate: {{examples: ['{one}']}}}}" for name, one in examples.items()
    ]
    attributes += [f"{name}: string" for name in ("email", "home_url", "hostname", "gateway", "cidr")]
    sample = draft(widget("\n".join(attributes)))["widget"]

    assert not re.search(r"corp|8\.8\.8", json.dumps(sample))
    for values in (sample["create"], sample["update"]):
        assert all("example.com" in values[name] for name in ("email", "home_url", "hostname"))
        assert not any(ipaddress.ip_network(values[name]).is_global for name in ("gateway", "cidr"))


@pytest.mark.parametrize("name", ["owner_id", "keeper"])
@pytest.mark.parametrize(
    "keys",
    [
        "type: integer",
        "type: number",
        "type: string, validate: {examples: ['42']}",
        "type: dynamic, validate: {examples: [42]}",
        "type: dynamic, validate: {examples: [{userId: 42}]}",
    ],
)
def test_a_required_id_that_no_sample_can_give_is_no_small_number(draft, name, keys):
    value = draft(widget(f"{name}: {{required: true, {keys}}}"))["widget"]["create"][name]

    assert int(value["userId"] if isinstance(value, dict) else value) > 10**9


def test_digits_that_name_no_object_stay_as_they_are(draft):
    attributes = """
    zip: {type: string, validate: {pattern: '^[1-9][0-9]{4}$'}}
    bits: {type: string, description: "Allowed values: 128, 256"}
    price: number
    """
    created = draft(widget(attributes))["widget"]["create"]

    assert (len(created["zip"]), created["bits"]) == (5, "128")
    assert created["price"] < 100


def test_an_integer_gets_a_small_number_only_if_it_is_a_quantity(draft):
    attributes = """
    keeper: {type: integer, validate: {minimum: 1}}
    volumes: list(integer)
    writer: {type: integer, required: true}
    reader: {type: integer, required: true}
    retries: integer
    ports: list(integer)
    disk_size: integer
    floor: {type: integer, validate: {maximum: 9}}
    """
    sample = draft(widget(attributes))["widget"]

    assert sample["update"].keys() == {"name", "retries", "ports", "disk_size", "floor"}
    assert sample["create"].keys() - sample["update"].keys() == {"writer", "reader"}
    assert sample["create"]["reader"] > sample["create"]["writer"] > 10**9


def test_secrets_differ_from_one_draft_to_the_next(draft):
    mapping = widget("password: {type: string, sensitive: true}\nssh_key: string")
    first, second = (draft(mapping)["widget"]["create"] for _ in range(2))

    assert first["password"] != second["password"]
    assert first["ssh_key"].startswith("ssh-ed25519 ") and first["ssh_key"] != second["ssh_key"]


def test_an_update_changes_nothing_that_would_replace_the_object(draft):
    assert draft(widget("zone: {type: string, force_new: true}"))["widget"]["update"].keys() == {"name"}


def test_only_one_variant_of_a_union_is_set(draft):
    attributes = """
        kind: {type: string, required: true, force_new: true, validate: {enum: [mail, hook]}}
        url: {type: string, description: Only for `hook`. Where to call.}
        subject: {type: string, description: Only for `mail`.}"""

    assert draft(widget(attributes))["widget"]["create"].keys() == {"name", "kind", "subject"}


def test_a_resource_that_might_overwrite_unseen_is_skipped_and_named(draft, capsys):
    samples = draft(SHOP + "  flag: {path: '/flags/{name}', read: false}\n")

    assert "flag" not in samples
    assert 'Skipped flag: with "read: false"' in capsys.readouterr().err


def test_a_file_that_exists_is_kept(tmp_path, capsys):
    (tmp_path / "shop.yaml").write_text(SHOP)
    (mine := tmp_path / "samples.yaml").write_text("mine")

    assert main(["samples", str(tmp_path / "shop.yaml"), "--output", str(mine)]) == 1
    assert "--force" in capsys.readouterr().err
    assert mine.read_text() == "mine"


def test_a_name_alone_makes_no_foreign_key_of_a_choice_a_range_or_an_id_of_any_kind(draft):
    keys = """
      label_id: {type: integer, validate: {maximum: 99}}
      label: {type: integer, validate: {enum: [5]}}
      supplier_type: string
      courier_id"""
    created = draft(SHOP.replace("\n      courier_id", keys))["shelf"]["create"]

    assert created["label"] == 5
    assert created["label_id"] in range(100)
    assert "supplier_id" not in created


def test_memberships_come_before_the_samples_that_may_need_a_member(draft):
    member = """  member:
    path: /stores/{store}/suppliers/{supplier}
    attributes:
      store: {type: integer, required: true, validate: {$comment: refers to store.id}}
      supplier: {type: integer, required: true, validate: {$comment: refers to supplier.id}}
"""
    assert list(draft(SHOP + member))[-5:] == ["member", "shelf", "store", "supplier", "label"]


def test_a_base_sample_with_only_references_gets_a_text_of_its_own(draft):
    mapping = widget("note: string\nparent: string", base="id: {type: string, computed: true}\n")
    mapping = mapping.replace("parent: string", "parent_id: string")

    assert draft(mapping)["base_widget"]["create"].keys() == {"note"}


@pytest.mark.parametrize(
    ("label", "value"),
    [
        ("{type: string, required: true}", "{base_label.id}"),
        ("{type: string, validate: {format: uuid}}", "{base_label.id}"),
        ("dynamic", "{base_label.id}"),
        ("{type: object, attributes: {id: string, url: string}}", {"id": "{base_label.id}"}),
        ("string", "restprov-widget-3"),
    ],
)
def test_a_value_with_a_resources_bare_name_refers_to_it_unless_it_may_be_text(draft, label, value):
    labels = "  label: {path: /labels, attributes: {id: {type: string, computed: true}, name: string}}\n"
    assert draft(widget(f"label: {label}") + labels)["widget"]["create"]["label"] == value


def test_settings_get_no_value_that_might_lock_the_user_out(draft):
    samples = draft("""
version: 1
provider: {name: shop}
defaults: {adopt: true, delete: false, create: PUT}
resources:
  site:
    path: /site
    read: GET /site
    attributes:
      {motto: string, api_tokens_enabled: bool, allowed_cidrs: list(string), disable_logins: bool,
       enforce_mtls: bool, require_https: bool, enabled: bool, trusted_networks: string, listen_port: integer}
  login_policy: {path: /login, read: GET /login, attributes: {enabled: bool}}
  firewall: {path: /wall, read: GET /wall, attributes: {enabled: {type: bool, required: true}}}
""")

    assert {name: [*one["create"]] for name, one in samples.items()} == {
        "site": ["motto"],
        "login_policy": [],
    }


def test_a_name_that_is_called_as_its_resource_gets_the_prefix_and_no_example(draft):
    sample = draft(widget("widget: {type: string, required: true, validate: {examples: [mine]}}"))["widget"]

    assert sample["create"]["widget"].startswith("restprov-")


def test_a_reference_that_no_read_shows_is_left_out_but_has_an_object_to_refer_to(draft):
    samples = draft(SHOP.replace("supplier_id: integer", "supplier_id: {type: integer, returned: never}"))

    assert "supplier_id" not in samples["shelf"]["create"]
    assert list(samples).index("base_supplier") < list(samples).index("base_shelf")


def test_an_id_that_a_create_may_choose_refers_to_nothing(draft):
    base = "widget_id: {type: string, optional: true, computed: true}\nname: {type: string, required: true}\n"
    assert draft(
        widget(keys="read: GET /widgets/{widget_id}\nupdate: false\ndelete: false", base=base)
    ).keys() == {"widget"}


def test_a_value_that_may_be_text_or_an_object_gets_text(draft):
    sample = draft(widget("it: {type: dynamic, validate: {type: [object, string]}}"))["widget"]

    assert sample["create"]["it"].startswith("restprov-")


def test_a_document_that_is_described_as_a_json_schema_is_one(draft):
    sample = draft(widget("it: {type: dynamic, description: A JSON Schema.}"))["widget"]

    assert sample["create"]["it"]["type"] == "object"


def test_no_secret_has_the_prefix_whose_masking_would_cut_all_names_apart(draft):
    types = ("string", "map(string)", "dynamic", "list(string)")
    secrets = "".join(f"s{n}: {{type: {type_}, sensitive: true}}\n" for n, type_ in enumerate(types))
    sample = draft(widget(secrets + "hook_url: {type: string, sensitive: true}"))["widget"]
    values = [value for side in sample.values() for name, value in side.items() if name != "name"]
    texts = [text for value in values for text in (value.values() if type(value) is dict else [str(value)])]

    assert len(texts) == 10
    assert not any("restprov" in text for text in texts)


def test_an_owner_that_the_api_fills_in_is_left_to_it(draft):
    owner = "{type: integer, optional: true, computed: true, sent: update}"
    samples = draft(SHOP.replace("supplier_id: integer", f"supplier_id: {owner}"))
    assert "supplier_id" not in samples["shelf"]["create"]


def test_an_embedded_object_has_the_values_of_the_one_that_it_stands_for(draft):
    whole = "{type: object, attributes: {id: integer, name: {type: string, required: true}, note: string}}"
    samples = draft(SHOP.replace("supplier_id: integer", f"supplier: {whole}"))

    assert samples["shelf"]["create"]["supplier"] == {
        "id": "{base_supplier.id}",
        "name": "{base_supplier.name}",
    }


def test_an_id_refers_to_a_resource_whose_name_has_no_gap_before_its_noun(draft):
    samples = draft(SHOP.replace("  supplier: {", "  timbersupplier: {"))

    assert samples["shelf"]["create"]["supplier_id"] == "{base_timbersupplier.id}"


def test_an_object_that_cannot_be_deleted_starts_with_no_optional_value_that_an_update_can_add(draft):
    sample = draft(widget("colour: string\nshape: {type: string, force_new: true}", "delete: false"))[
        "widget"
    ]

    assert (list(sample["create"]), list(sample["update"])) == (["name", "shape"], ["name", "colour"])


def test_an_example_of_a_document_keeps_its_shape_and_loses_its_address(draft):
    rules = "{examples: [{url: 'https://hooks.shop.io/1', retry: true}]}"
    document = draft(widget(f"it: {{type: dynamic, validate: {rules}}}"))["widget"]["create"]["it"]

    assert (document["url"].rpartition("/")[0], document["retry"]) == ("https://example.com", True)


@pytest.mark.parametrize("seed", range(20))
def test_no_rules_make_a_draft_that_verify_would_refuse(draft, seed):
    choose = random.Random(seed).choice
    rules = (
        "{maxLength: 1}",
        "{minLength: 3, maxLength: 3}",
        "{pattern: '^(?=a)b$'}",
        "{minLength: 900}",
        "{}",
    )

    def attribute(depth):
        kind = choose(["string", "object", "list(object)"] if depth else ["string"])
        inner = f"validate: {choose(rules)}"
        if kind != "string":
            inner = f"attributes: {{a: {attribute(depth - 1)}, b: {attribute(depth - 1)}}}"
        return f"{{type: {kind}, {choose(['required', 'optional'])}: true, {inner}}}"

    samples = draft(SHOP.replace("{path: /suppliers}", f"{{path: /s, attributes: {{it: {attribute(2)}}}}}"))

    assert "shelf" in samples


def test_a_description_that_lists_values_in_brackets_gives_them(draft):
    sample = draft(widget("rank: {type: string, description: 'The rank (S0, S1, S2).'}"))["widget"]

    assert (sample["create"]["rank"], sample["update"]["rank"]) == ("S0", "S1")


@pytest.mark.parametrize(("name", "target"), [("owner", "user"), ("main_label", "label")])
def test_a_required_number_refers_to_what_its_name_implies(draft, name, target):
    mapping = SHOP.replace("courier_id: integer", f"{name}: {{type: integer, required: true}}")
    samples = draft(mapping + "  user: {path: /users}\n")

    assert samples["shelf"]["create"][name] == f"{{base_{target}.id}}"


def test_the_id_of_an_object_is_not_that_of_its_type(draft):
    mapping = SHOP.replace("courier_id: integer", "wood_ids: {type: list(integer), required: true}")

    assert draft(mapping + "  wood_type: {path: /woods}\n")["shelf"]["create"]["wood_ids"][0] > 2_000_000_000


@pytest.mark.parametrize("name", ["api_key", "label_name"])
def test_a_secret_or_a_name_is_not_given_the_id_of_a_resource_that_is_named_like_it(draft, name):
    mapping = f"""
version: 1
provider: {{name: shop}}
defaults: {{attributes: {{id: {{type: string, computed: true}}}}}}
resources:
  shelf: {{path: /shelves, attributes: {{{name}: {{type: string, required: true}}}}}}
  api_key: {{path: /keys}}
  label: {{path: /labels}}
"""
    assert "{" not in draft(mapping)["shelf"]["create"][name]


def test_a_number_refers_to_the_id_of_a_parent_whose_own_path_takes_a_key(draft):
    mapping = SHOP.replace("refers to label.id", "refers to label.name").replace("list(integer)", "integer")

    assert draft(mapping)["shelf"]["create"]["tags"] == "{base_label.id}"


def test_an_identifier_in_a_path_refers_to_its_resource(draft):
    attributes = "{label_identifier: {type: integer, required: true}}"
    tie = f"{{path: '/labelled/{{label_identifier}}/notes', attributes: {attributes}}}"
    samples = draft(f"{SHOP}  note: {tie}\n")

    assert samples["note"]["create"]["label_identifier"] == "{base_label.id}"


def test_a_list_of_numbers_is_no_quantity_for_an_earlier_word_of_its_name(draft):
    samples = draft(widget("limit_tracks: list(integer)\nretry_delays: list(integer)"))
    assert samples["widget"]["create"].keys() == {"name", "retry_delays"}


def test_a_name_by_language_has_the_prefix_under_the_examples_key(draft):
    title = "title: {type: map(string), required: true, validate: {examples: [{en: Hat, de: Hut}]}}"
    assert draft(widget(title))["widget"]["create"]["title"] == {"en": "restprov-widget-3"}


def test_a_resources_own_name_refers_to_no_other_that_ends_alike(draft):
    resources = """
  image_file: {path: /files, attributes: {image_file_name: {type: string, required: true}}}
  shelf_to_image_file: {path: /links, identity: [name], read: 'GET /links/{name}'}
"""
    assert "{" not in draft(SHOP + resources)["image_file"]["create"]["image_file_name"]


def test_an_id_beside_a_list_of_kinds_refers_to_an_object_of_the_first(draft):
    note = """
  note:
    path: /notes
    attributes:
      object_type: {type: string, required: true, validate: {enum: [supplier, store]}}
      object_id: {type: integer, required: true}
"""
    sample = draft(SHOP + note)["note"]
    assert (sample["create"]["object_type"], sample["create"]["object_id"]) == (
        "supplier",
        "{base_supplier.id}",
    )
    assert "object_type" not in sample["update"]
