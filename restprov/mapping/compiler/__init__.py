"""From checked data to the model: shorthand, defaults and the checks of meaning."""
