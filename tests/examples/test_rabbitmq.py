import pytest

from tests.support.whole_life import Stored, Thing, WholeLife, found


def things(rabbitmq, name):
    http = rabbitmq.http
    encoded = f"{name}%2Fa"
    vhost, user = f"/vhosts/{encoded}", f"/users/{name}"
    permission, queue = f"/permissions/{encoded}/{name}", f"/queues/{encoded}/orders"
    in_vhost = {"vhost": "${rabbitmq_vhost.it.name}"}

    def user_view():
        view = found(http.get(user))
        # A user with no tags is refused too, but for another reason than a wrong password.
        replies = {
            word: http.get("/whoami", auth=(name, word)) for word in ("first-password", "second-password")
        }
        working = (
            word for word, reply in replies.items() if reply.is_success or "Not management" in reply.text
        )
        return view and view | {"password": next(working)}

    def redeclare_queue():
        http.delete(queue).raise_for_status()
        return http.put(
            queue, json={"durable": True, "arguments": {"x-message-ttl": 1, "x-overflow": "drop-head"}}
        )

    def stored(arguments):
        return Stored(arguments, arguments | {"x-queue-type": "classic"})

    return [
        Thing(
            type="rabbitmq_vhost",
            fixed={"name": f"{name}/a"},
            varied={"description": ("One", "Two"), "tags": (["a"], ["b", "c"])},
            cleared={"description": "", "tags": []},
            view=lambda: found(http.get(vhost)),
            tamper=("description", lambda: http.put(vhost, json={"description": "X", "tags": "b,c"})),
            delete=lambda: http.delete(vhost),
            import_id="{name}",
            parent=True,
        ),
        Thing(
            type="rabbitmq_user",
            fixed={"name": name},
            varied={
                "password": ("first-password", "second-password"),
                "tags": (["management"], ["management", "monitoring"]),
            },
            cleared={"tags": []},
            view=user_view,
            tamper=("tags", lambda: http.put(user, json={"tags": "administrator"})),
            delete=lambda: http.delete(user),
            import_id="{name}",
            unreadable={"password"},
            parent=True,
        ),
        Thing(
            type="rabbitmq_permission",
            fixed=in_vhost | {"user": "${rabbitmq_user.it.name}"},
            varied={"configure": ("^a$", "^b$"), "write": ("", ".*"), "read": (".*", "^c")},
            cleared={"configure": "", "write": "", "read": ""},
            view=lambda: found(http.get(permission)),
            tamper=(
                "read",
                lambda: http.put(permission, json={"configure": "^b$", "write": ".*", "read": ".*"}),
            ),
            delete=lambda: http.delete(permission),
            import_id=f"{encoded}/{{user}}",
        ),
        Thing(
            type="rabbitmq_queue",
            fixed=in_vhost | {"name": "orders"},
            varied={
                "arguments": (
                    stored({"x-message-ttl": 60000}),
                    stored({"x-message-ttl": 5000, "x-overflow": "drop-head"}),
                )
            },
            cleared={"arguments": {"x-queue-type": "classic"}},
            view=lambda: found(http.get(queue)),
            tamper=("arguments.x-message-ttl", redeclare_queue),
            delete=lambda: http.delete(queue),
            import_id=f"{encoded}/{{name}}",
            immutable=True,
        ),
    ]


def test_every_object_goes_through_its_whole_life(workspace, example, rabbitmq):
    example("rabbitmq", rabbitmq)
    WholeLife(workspace, things(rabbitmq, f"life-{workspace.cli}")).check()


def test_the_configuration_runs_and_routes_a_message(workspace, applied_example, rabbitmq):
    applied_example("rabbitmq", rabbitmq)

    message = {"routing_key": "order.new", "payload": "1", "payload_encoding": "string", "properties": {}}
    sent = rabbitmq.http.post("/exchanges/shop%2Fproduction/amq.topic/publish", json=message)
    assert sent.json() == {"routed": True}
    assert workspace.state["rabbitmq_binding.orders"]["id"] == "order.%23"


@pytest.mark.cli("tofu")
def test_a_bindings_id_comes_from_a_location_that_is_encoded_twice(workspace, example, rabbitmq):
    example("rabbitmq", rabbitmq)
    rabbitmq.http.put("/vhosts/bindings").raise_for_status()
    workspace.write("""
        resource "rabbitmq_queue" "it" {
          vhost = "bindings"
          name  = "a/b"
          type  = "quorum"
        }
        resource "rabbitmq_binding" "key" {
          for_each    = toset(["", "a/b c.#", "100%"])
          vhost       = "bindings"
          exchange    = "amq.topic"
          queue       = rabbitmq_queue.it.name
          routing_key = each.key
        }
        data "rabbitmq_queue_list" "all" {
          vhost      = "bindings"
          depends_on = [rabbitmq_queue.it]
        }
        output "queues" { value = { for it in data.rabbitmq_queue_list.all.items : it.name => it.type } }
    """)
    bindings = "/bindings/bindings/e/amq.topic/q/a%2Fb"

    assert workspace.apply().warnings == []
    ours = {it["routing_key"]: it["id"] for address, it in workspace.state.items() if "_binding." in address}
    assert ours == {it["routing_key"]: it["properties_key"] for it in rabbitmq.http.get(bindings).json()}
    assert len(ours) == 3
    assert workspace.outputs == {"queues": {"a/b": "quorum"}}

    workspace.destroy("-target=rabbitmq_binding.key")
    assert rabbitmq.http.get(bindings).json() == []


@pytest.mark.cli("terraform")
def test_a_number_written_as_text_is_sent_so_and_the_refusal_is_shown(workspace, example, rabbitmq):
    example("rabbitmq", rabbitmq)
    workspace.write("""
        resource "rabbitmq_queue" "it" {
          vhost     = "/"
          name      = "typed"
          arguments = { "x-message-ttl" = "60000" }
        }
    """)

    [error] = workspace.apply(fails=True).errors

    assert all(part in error for part in ("PUT", "/queues/%2F/typed", "400", "x-message-ttl"))
    assert workspace.state == {}


@pytest.mark.cli("terraform")
def test_a_generated_configuration_with_no_password_never_blanks_it(workspace, example, rabbitmq):
    example("rabbitmq", rabbitmq)
    rabbitmq.http.put("/users/generated", json={"password": "kept", "tags": "management"}).raise_for_status()
    workspace.write('import {\n to = rabbitmq_user.it\n id = "generated"\n}')
    workspace.plan("-generate-config-out=generated.tf")
    generated = (workspace.directory / "generated.tf").read_text()
    workspace.write(generated.replace("management", "monitoring"), "generated.tf")

    [error] = workspace.apply(fails=True).errors

    assert "password" in error
    assert rabbitmq.http.get("/whoami", auth=("generated", "kept")).status_code == 200
