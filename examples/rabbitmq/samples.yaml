# restprov verify rabbitmq.yaml samples.yaml
vhost:
  create: {name: verify/vhost, description: First, tags: [qa, web]}
  update: {description: Second, default_queue_type: quorum}

user:
  create: {name: verify-user, password: first-secret, tags: [management]}
  update: {password: second-secret, tags: [management, monitoring]}

permission:
  create: {vhost: "{vhost.name}", user: "{user.name}", read: ".*"}
  update: {write: "^jobs$"}

queue:
  create: {vhost: "{vhost.name}", name: jobs, arguments: {x-message-ttl: 60000}}
  update: {arguments: {x-message-ttl: 30000}}

binding:
  create: {vhost: "{vhost.name}", exchange: amq.direct, queue: "{queue.name}", routing_key: jobs/new}
