from base64 import b64decode, b64encode

import pytest

from tests.support.whole_life import Stored, Thing, WholeLife, found


def encoded(text):
    return b64encode(text.encode()).decode()


def things(etcd, name):
    key = encoded(f"/{name}/a b")

    def call(path, **body):
        return etcd.http.post(path, json=body)

    def leases():
        return [lease["ID"] for lease in call("/lease/leases").json().get("leases", [])]

    def lease_view():
        [lease] = leases() or [None]
        return lease and {"ttl": int(call("/lease/timetolive", ID=lease).json()["grantedTTL"])}

    def key_view():
        [pair] = call("/kv/range", key=key).json().get("kvs", [None])
        return pair and {
            "value": b64decode(pair.get("value", "")).decode(),
            "lease": pair.get("lease") in leases(),
        }

    def permission_view():
        [permission] = call("/auth/role/get", role=name).json().get("perm", [None])
        return permission and {"access": permission.get("permType", "READ")}

    def user_view():
        passwords = ("first-password", "second-password")
        working = (
            word for word in passwords if call("/auth/authenticate", name=name, password=word).is_success
        )
        return found(call("/auth/user/get", name=name), missing=400) and {"password": next(working)}

    return [
        Thing(
            type="etcd_lease",
            fixed={"ttl": 3600},
            view=lease_view,
            delete=lambda: call("/lease/revoke", ID=leases()[0]),
            import_id="{id}",
            parent=True,
        ),
        Thing(
            type="etcd_key",
            fixed={"key": f"/{name}/a b", "lease": Stored("${etcd_lease.it.id}", True)},
            varied={"value": ("", "Grüße\n")},
            cleared={"lease": False},
            view=key_view,
            tamper=("value", lambda: call("/kv/put", key=key, value=encoded("X"), ignore_lease=True)),
            delete=lambda: call("/kv/deleterange", key=key),
            import_id="{key}",
        ),
        Thing(
            type="etcd_role",
            fixed={"name": name},
            view=lambda: found(call("/auth/role/get", role=name), missing=400),
            delete=lambda: call("/auth/role/delete", role=name),
            import_id="{name}",
            parent=True,
        ),
        Thing(
            type="etcd_permission",
            fixed={"role": "${etcd_role.it.name}", "key": f"/{name}/a b"},
            varied={"access": ("READ", "READWRITE")},
            cleared={"access": "READ"},
            view=permission_view,
            tamper=("access", lambda: call("/auth/role/grant", name=name, perm={"key": key})),
            delete=lambda: call("/auth/role/revoke", role=name, key=key),
            import_id="{role}/{key}",
        ),
        Thing(
            type="etcd_user",
            fixed={"name": name},
            varied={"password": ("first-password", "second-password")},
            view=user_view,
            delete=lambda: call("/auth/user/delete", name=name),
            import_id="{name}",
            unreadable={"password"},
            parent=True,
        ),
        Thing(
            type="etcd_user_role",
            fixed={"user": "${etcd_user.it.name}", "role": "${etcd_role.it.name}"},
            view=lambda: call("/auth/user/get", name=name).json().get("roles"),
            delete=lambda: call("/auth/user/revoke", name=name, role=name),
            import_id="{user}/{role}",
        ),
    ]


def test_every_object_goes_through_its_whole_life(workspace, example, etcd):
    example("etcd", etcd)
    WholeLife(workspace, things(etcd, f"life-{workspace.cli}")).check()


@pytest.mark.cli("tofu")
def test_the_configuration_runs_and_keeps_all_the_digits_of_a_lease(workspace, applied_example, etcd):
    applied_example("etcd", etcd)

    [pair] = etcd.http.post("/kv/range", json={"key": encoded("/shop/sale")}).json()["kvs"]
    assert workspace.state["etcd_lease.one_day"]["id"] == int(pair["lease"])


@pytest.mark.cli("terraform")
def test_keys_are_listed_by_post_with_the_cursor_in_the_body(workspace, example, etcd):
    example("etcd", etcd)
    keys = [f"/many/{number:03}" for number in range(120)]
    puts = [{"request_put": {"key": encoded(key)}} for key in keys]
    etcd.http.post("/kv/txn", json={"success": puts}).raise_for_status()
    workspace.write("""
        data "etcd_key_list" "all" {}
        output "keys" { value = data.etcd_key_list.all.items[*].key }
    """)

    workspace.apply()

    assert [key for key in workspace.outputs["keys"] if key.startswith("/many/")] == keys
