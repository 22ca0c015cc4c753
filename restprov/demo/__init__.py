"""The bundled API and the tour that runs on it."""
