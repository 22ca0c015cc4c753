version: 1
provider:
  name: shop
  auth: {type: bearer}
include: [styles.yaml]
