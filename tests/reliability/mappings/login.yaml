version: 1
provider:
  name: shop
  auth:
    type: login
    request: POST /login
    token: response.body.token
include: [styles.yaml]
