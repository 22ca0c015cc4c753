# Every place in a resource that can hold a secret. tests/reliability/echoing.py serves it.
version: 1
resources:
  safe:
    path: /vaults/{vault}/safes
    create:
      warn: response.body.warning
      query: {hint: "{hint}"}
      headers: {X-Combination: "{combination}"}
      capture: {ticket: 'response.headers."x-ticket"', receipt: response.body.extra.receipt}
      wait:
        path: /jobs/{ticket}
        until: response.body.state == 'done'
        failed: response.body.state == 'failed'
        interval: 1ms
        timeout: 5ms
    update: {warn: response.body.warning}
    list: {select: items, paginate: {type: link}}
    attributes:
      id: {type: string, computed: true}
      vault: {type: string, required: true, sensitive: true}
      name: {type: string, required: true}
      size: integer
      hint: {type: string, sensitive: true, sent: never, returned: never}
      combination: {type: string, sensitive: true, validate: {minLength: 5}}
      encoded: {type: string, sensitive: true, encode: base64_encode(@), read: base64_decode(encoded)}
      labels: {type: map(string), sensitive: true}
      document: {type: json, sensitive: true}
      anything: {type: dynamic, sensitive: true}
      shelves:
        type: list(object)
        attributes:
          boxes:
            type: set(object)
            attributes:
              content: {type: string, sensitive: true, field: inner.content}
      passphrase: {type: string, write_only: true}
      owner:
        type: object
        attributes:
          pin: {type: string, write_only: true}
      key: {type: string, computed: true, sensitive: true, returned: once}
      spare: {type: string, computed: true, sensitive: true, read: "spares[0]"}
      ticket: {type: string, computed: true, sensitive: true, returned: once}
      receipt: {type: string, computed: true, sensitive: true, returned: once}

ephemeral_resources:
  lease:
    open: POST /leases
    renew: PUT /leases/{handle}
    close: DELETE /leases/{handle}
    expires_in: response.body.seconds
    attributes:
      proof: {type: string, sensitive: true}
      handle: {type: string, computed: true}
      borrowed: {type: string, computed: true}

actions:
  unlock:
    invoke: {path: "/unlock/{code}", encoding: form}
    attributes:
      code: {type: string, sensitive: true}
      word: {type: string, write_only: true}
