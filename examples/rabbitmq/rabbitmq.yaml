# yaml-language-server: $schema=../../restprov/mapping/schema.json
version: 1

provider:
  name: rabbitmq
  auth: {type: basic}

resources:
  vhost:
    description: A virtual host. Destroying it destroys its queues.
    path: /vhosts/{name}
    list: {path: /vhosts, complete: true}
    attributes:
      name: &required {type: string, required: true}
      description: string
      # Tags go in as one string and come out as an array.
      tags: &tags {type: set(string), default: [], encode: "join(',', @)"}
      default_queue_type: {type: string, default: classic, validate: &types {enum: [classic, quorum, stream]}}

  user:
    description: A user of the internal database.
    path: /users/{name}
    list: {path: /users, complete: true}
    attributes:
      name: *required
      # Required, because a PUT without it blanks the password.
      password: {type: string, required: true, sensitive: true, returned: never}
      tags: *tags

  permission:
    description: What a user may do in a virtual host, as patterns of names. The default allows nothing.
    path: /permissions/{vhost}/{user}
    list: {path: /permissions, complete: true}
    attributes:
      vhost: *required
      user: *required
      configure: &pattern {type: string, default: ""}
      write: *pattern
      read: *pattern

  queue:
    description: A queue. RabbitMQ can't change one, so any change replaces it, with the loss of its messages.
    path: /queues/{vhost}/{name}
    create:
      body: 'self.type && deep_merge(fields, {arguments: {"x-queue-type": self.type}}) || fields'
    read: {query: &no_statistics {disable_stats: "true"}}
    update: false
    list:
      path: /queues/{vhost}
      query: *no_statistics
      paginate: {type: page, param: page, size_param: page_size, size: 500}
      # The page after the last is an error, not an empty list.
      ok: response.body.error == 'page_out_of_range'
      select: not_null(items, `[]`)
      complete: true
    attributes:
      vhost: *required
      name: *required
      type: {type: string, optional: true, computed: true, sent: never, validate: *types}
      durable: {type: bool, default: true}
      auto_delete: {type: bool, default: false}
      # Dynamic, because RabbitMQ refuses "60000" where it wants 60000.
      arguments:
        type: dynamic
        description: Any but `x-queue-type`, which is `type`.
        read: "from_items(items(arguments)[?[0] != 'x-queue-type'])"

  binding:
    description: Routes an exchange's messages to a queue.
    create:
      path: &bindings /bindings/{vhost}/e/{exchange}/q/{queue}
      # The reply is empty. Its Location ends in the ID, encoded once more.
      capture:
        id: url_decode(split(response.headers.location, '/')[-1])
    read: GET /bindings/{vhost}/e/{exchange}/q/{queue}/{id}
    update: false
    list: {path: *bindings, complete: true}
    attributes:
      id: {type: string, computed: true, field: properties_key}
      vhost: *required
      exchange: *required
      queue: *required
      routing_key: {type: string, default: ""}
