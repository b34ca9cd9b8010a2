from tests.support.network_namespace import network_namespace  # noqa: F401
