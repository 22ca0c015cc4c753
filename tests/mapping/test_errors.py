"""Each error is reported once, at its place and with its fix, and brings no other in its wake."""

import pytest

from restprov.cli.main import main

ID = "attributes:\n  id: {type: string, computed: true}\n"


def cases(table):
    return [tuple(part.strip() for part in line.split("=>")) for line in table.strip().splitlines()]


@pytest.mark.parametrize(
    ("attribute", "told"),
    cases(r"""
    x: strng => did you mean "string"?
    x: 5 => write text or a map
    x: => found no value
    x: {typ: string} => did you mean "type"?
    x: {required: true} => "type" is missing
    x: {type: lst(object), default: [], attributes: {a: bool}} => unknown type
    x: {type: string, required: yes} => found "yes"; write true or false
    x: {type: string, required: true, default: a} => "required" excludes
    x: {type: string, optional: false} => set one to true
    x: {type: string, default: a, computed: false} => makes it optional and computed
    x: {type: string, sent: creat} => did you mean "create"?
    x: {type: string, compare: {}} => "by" is missing
    x: {type: string, compare: unordered} => doesn't apply to string
    x: {type: bool, compare: duration} => doesn't apply to bool
    x: object => needs "attributes"
    x: {type: string, attributes: {a: bool}} => has no "attributes"
    x: {type: object, attributes: [a]} => write a map
    x: list(dynamic) => can't hold dynamic
    x: {type: map(object), attributes: {a: dynamic}} => can't hold dynamic
    x: {type: list(list(object)), attributes: {a: {type: bool, default: true}}} => under two collections
    x: {type: set(object), write_only: true, attributes: {a: bool, b: bool}} => in a set of objects
    x: {type: string, write_only: true, default: a} => "write_only" excludes
    x: {type: string, write_only: true, sensitive: false} => implies "sensitive"
    x: {type: string, field: max-size} => spec."max-size"
    x: {type: string, field: '@'} => is an object
    x: {type: string, read: 'a == true'} => write `true`, in backticks
    x: {type: string, read: 'a == 1'} => numbers as `1`
    x: {type: string, read: 'lowr(a)'} => did you mean "lower"?
    x: {type: string, read: 'split(a)'} => give it 2 or 3
    x: {type: string, read: 'sort_by(a, b)'} => start that with &
    x: {type: string, read: '[&a]'} => has an & outside
    x: {type: string, read: '`text`'} => isn't JSON
    x: {type: string, read: 'scope().self.idd'} => did you mean "id"?
    x: {type: string, read: 'scope().slf'} => did you mean "self"?
    x: {type: string, read: a, returned: never} => has no reply to read
    x: {type: string, computed: true, encode: a} => only to an attribute that is sent
    x: {type: string, computed: true, force_new: true} => no effect without "optional: true"
    x: {type: string, env: X} => has no meaning in this resource
    x: {type: string, renamed_from: y} => add "version: 1"
    x: {type: integer, default: 1.5} => doesn't fit integer
    x: {type: integer, default: 0755} => doesn't fit integer
    x: {type: number, default: ''} => takes no empty text
    x: {type: json, default: '{'} => expected JSON text
    x: {type: list(object), default: [{prt: 1}], attributes: {port: number}} => did you mean "port"?
    x: {type: object, default: {}, attributes: {a: {type: bool, required: true}}} => lacks the required "a"
    x: {type: string, validate: {minLenght: 1}} => did you mean "minLength"?
    x: {type: string, validate: {minimum: 1}} => checks nothing in a value of type string
    x: {type: set(string), validate: {pattern: a}} => put it under "items"
    x: {type: string, validate: {pattern: '('}} => is not a 'regex'
    x: {type: string, validate: {pattern: 'a{99999999999999}'}} => is not a 'regex'
    x: {type: string, validate: {pattern: '[[:alpha:]]'}} => is not a 'regex'
    x: {type: string, validate: {format: colour}} => can't be checked
    x: {type: json, validate: {unevaluatedItems: {$ref: other.json}}} => unknown keyword "$ref"
    x: {type: number, default: 0, validate: {minimum: 1}} => the default breaks this rule
    maxSize: string => write "max_size"
    count: integer => reserves the name "count"
    x: {type: object, attributes: {a: bool, b: {type: bool, field: a}}} => is sent in the field "a" too
    x: {type: object, attributes: {a: bool, b: {type: bool, field: a.b}}} => inside that of "a"
    x: {type: object, attributes: {a: {type: bool, write_only: true}, a_version: bool}} => defined too
    """),
)
def test_an_invalid_attribute_gives_one_error(files, attribute, told):
    (error,) = files.errors(files.around(f"path: /w\nread: {{query: {{a: b}}}}\n{ID}  {attribute}"))
    assert error.startswith("m.yaml:9:")
    assert told in error


@pytest.mark.parametrize(
    ("key", "told"),
    cases(r"""
    create: widgets => a path that starts with "/"
    delete: no => or false for no request
    update: true => write false, or leave the key out
    create: false => write text or a map or a list
    create: [] => the list is empty
    create: [POST, {methd: PUT}] => did you mean "method"?
    create: {method: 'A B'} => isn't a method
    create: {path: 'POST /w'} => a path holds no method
    create: '/w/{id}' => "id" is computed
    create: {body: {a: b}} => needs quotes
    create: {body: id} => write self.id
    create: {body: current} => isn't in scope here
    create: {capture: {di: response.body}} => isn't an attribute
    create: {capture: {id: response.headers.Location}} => write "location"
    create: {headers: {'A B': c}} => can't name a header
    create: {paginate: {type: link}} => applies only to a list or a read
    create: {wait: {interval: 1s}} => "until" is missing
    create: {wait: {until: []}} => the list is empty
    create: {wait: {until: 200, timeout: soon}} => isn't a duration
    create: {when: true} => as an expression, "`true`"
    create: {ok: 4090} => write at most 599
    read: '/w/{idd}' => did you mean "id"?
    read: '/w/{id' => unmatched "{"
    read: '/w/{}' => is empty
    read: {path: 5} => write text
    read: {when: 200} => the first read always runs
    read: {complete: true} => applies only to a create
    read: {paginate: {type: link}, wait: {until: 200}} => with "paginate"
    delete: {encoding: form} => no effect without a "body"
    list: {paginate: {type: cursor}} => needs "next"
    list: {paginate: {type: link, param: p}} => doesn't apply to "link"
    list: {paginate: {type: page, size_param: n}} => needs "size"
    list: {wait: {until: 200}} => doesn't apply to a list
    gone: response.staus == `400` => did you mean "status"?
    identity: [di] => isn't an attribute
    lock: '{response.status}' => isn't in scope here
    adopt: true => can't know "id" before the create
    base_url: shop.example => start it with https://
    timeout: 5m => did you mean "timeouts"?
    auth: {type: oauth2} => needs "token_url"
    auth: {type: bearer, header: X} => doesn't apply to "bearer"
    auth: {type: api_key, header: X, query: x} => keep one
    auth: {type: api_key, prefix: '{self.id}'} => isn't in scope here
    """),
)
def test_an_invalid_key_of_a_resource_gives_one_error(files, key, told):
    (error,) = files.errors(files.around(f"path: /w\n{key}\n{ID}"))
    assert error.startswith("m.yaml:6:")
    assert told in error


@pytest.mark.parametrize(
    ("body", "told"),
    [
        (f"pth: /w\n{ID}", 'did you mean "path"?'),
        (f"path: [/w]\n{ID}", "write text"),
        (ID, "there is no path"),
        ("path: /w\nread: /w/{id}\natributes: {id: string}", 'did you mean "attributes"?'),
        ("path: /w\nread: /w/{id}\nattributes: [id]", "write a map"),
        ("path: /w\nattributes: {id: {type: [string]}}", "write text"),
        ("path: /w\nattributes: {name: string}", 'there is no attribute "id"'),
        ("path: /w\nread: list\nattributes: {name: string}", 'there is no attribute "id"'),
        ("path: /w/{nme}\nattributes: {name: string}", 'did you mean "name"?'),
        (f"path: /w/{{id}}\n{ID}", "write the collection alone"),
        ("path: /w/{n}\nattributes: {n: {type: string, force_new: false}}", "write {prior.n}"),
        (
            "path: /w/{n}\nattributes: {n: {type: string, encode: lower(@)}}",
            "write the expression in the path",
        ),
        ("create: /w\nread: /w/{n}\nattributes: {n: string, m: {type: string, field: n}}", 'field "n" too'),
        ("path: /w/{n}\nattributes: {n: set(string)}", "is part of the identity"),
        (
            "path: /w/{n}\nversion: one\nattributes: {n: {type: string, renamed_from: m}}",
            "write a whole number",
        ),
        (f"path: /w\nread: false\nupdate: {{body: current}}\n{ID}", '"current" has to read'),
        (f"path: /w\nread: false\ndelete: {{wait: {{until: gone}}}}\n{ID}", "there is no read to poll"),
        (f"path: /w\nread: list\nlist: false\n{ID}", "needs a list"),
        (
            f"path: /w\nupdate: false\n{ID}"
            "  o: {type: object, attributes: {x: {type: bool, sent: update}}}",
            "needs an update",
        ),
    ],
)
def test_a_resource_whose_parts_do_not_fit_gives_one_error(files, body, told):
    (error,) = files.errors(files.around(body))
    assert told in error


@pytest.mark.parametrize(
    ("text", "told"),
    cases(r"""
    provider: {name: my_shop} => Terraform refuses the provider name
    provider: {origins: [files.example]} => isn't a URL
    provider: {attributes: {alias: string}} => reserves the name "alias"
    provider: {attributes: {timeout: bool}} => is built in as string
    provider: {attributes: [tenant], headers: {T: '{tenant}'}} => write a map
    provider: {auth: {type: barer}, headers: {T: '{token}'}} => did you mean "bearer"?
    provider: {headers: {T: '{meta.team}'}} => isn't an attribute of meta
    resource: {w: {path: '/w/{k}', attributes: {k: string}}} => did you mean "resources"?
    resources: {Widget: {path: '/w/{k}', attributes: {k: string}}} => write "widget"
    resources: {w: } => has no value
    data_sources: {d: {attributes: {a: string}}} => "read" is missing
    data_sources: {d: {read: 5}} => write text or a map
    data_sources: {d: {read: /d, attributes: {a: {type: bool, optional: true, read: b}}}} => "computed: true"
    data_sources: {d: {read: /d, attributes: {a: {type: string, stable: true}}}} => has no meaning
    ephemeral_resources: {e: {open: /e, renew: /e}} => add "expires_in"
    actions: {a: {invoke: /a, attributes: {x: {type: bool, sent: update}}}} => "always" or "never"
    functions: {f: {returns: string, expression: a}} => isn't in scope
    functions: {f: {parameters: [{name: a}], returns: string, expression: a}} => "type" is missing
    functions: {f: {returns: {type: bool, validate: {}}, expression: '`true`'}} => a function's result
    include: nowhere.yaml => there is no file "nowhere.yaml"
    include: m.yaml => includes this file in turn
    version: 1 => duplicate key "version", first on line 1
    """),
)
def test_an_invalid_section_gives_one_error(files, text, told):
    (error,) = files.errors(f"version: 1\n{text}")
    assert error.startswith("m.yaml:2:")
    assert told in error


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("", "this isn't a mapping"),
        ("- a", "this isn't a mapping"),
        ("resources: {}", '"version" is missing'),
        ("verison: 1", 'did you mean "version"?'),
        ("version: 2", "write 1"),
    ],
)
def test_a_file_without_version_1_gives_one_error(files, text, told):
    (error,) = files.errors(text)
    assert told in error


def test_check_lists_every_error_of_every_file_in_order(files, capsys):
    files.write(
        "resources:\n  widget: {path: /w}\n  part:\n    path: /p/{nme}\n    attributes: {name: string}",
        "n.yaml",
    )
    path = files.write("""
        version: 1
        include: n.yaml
        resources:
          widget:
            path: /widgets
            path: /gadgets
            read: {select: "data\\n["}
            attributes:
              id: {type: string, computed: true}
              size: {type: integer, requird: true}
              Tags: set(strin)
              both: {type: bool, required: true, computed: true}
    """)
    assert main(["check", str(path)]) == 1
    lines = capsys.readouterr().out.splitlines()
    places = ["m.yaml:6:5", "m.yaml:7:12", "m.yaml:10:29", "m.yaml:11:7", "m.yaml:11:7", "m.yaml:12:7"]
    assert [line.split(": ")[0] for line in lines] == [*places, "n.yaml:2:3", "n.yaml:4:5"]
    assert lines[2] == (
        'm.yaml:10:29: resources.widget.attributes.size: unknown key "requird"; did you mean "required"?'
    )
    assert "also defined at m.yaml:4:3" in lines[6]


def test_an_error_that_defaults_or_an_alias_repeats_is_told_once_where_it_is_written(files):
    errors = files.errors("""
        version: 1
        defaults: {select: 'data[', attributes: {id: string}}
        resources:
          a: {path: /a, attributes: {x: &x {type: bool, sensitiv: true}}}
          b: {path: /b, attributes: {y: *x}}
    """)
    assert [error.split(": ")[0] for error in errors] == ["m.yaml:2:12", "m.yaml:4:49"]


def test_a_broken_included_file_is_the_only_error(files):
    files.write("provider: {auth: {type: bearer}\n", "provider.yaml")
    (error,) = files.errors("""
        version: 1
        include: provider.yaml
        resources: {a: {path: /a, read: {headers: {T: '{provider.token}'}}}}
    """)
    assert error.startswith("provider.yaml:2:1: ")


def test_check_is_brief_about_a_sound_mapping(files, capsys):
    assert main(["check", str(files.write(files.around(f"path: /w\n{ID}")))]) == 0
    assert capsys.readouterr().out == 'm.yaml: no errors; provider "shop" has 1 resource\n'
