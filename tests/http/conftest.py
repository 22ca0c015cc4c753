from tests.api.fixtures import connect, other, own_environment, sleeps, widgets  # noqa: F401
