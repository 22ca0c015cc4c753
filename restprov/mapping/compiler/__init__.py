"""Compiles checked data into the model: spells out shorthand, applies defaults and checks the meaning."""
