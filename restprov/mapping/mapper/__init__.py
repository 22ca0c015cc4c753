"""The one attribute mapper: attributes to and from the API's JSON, and how the two compare."""
