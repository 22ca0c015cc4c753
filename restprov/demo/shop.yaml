version: 1
provider:
  name: shop
resources:
  widget:
    path: /widgets
    select: data
    attributes:
      id: {type: string, computed: true}
      name: {type: string, required: true}
      tags: set(string)
      style:
        type: object
        attributes:
          colour: string
          size_mm: {type: number, field: sizeMm}
