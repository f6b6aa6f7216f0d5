from coder.backends.protocol import Backend

BACKENDS = {}


def register(key):
    def remember(cls):
        BACKENDS[key] = cls
        return cls

    return remember


def open_backend(key) -> Backend:
    return BACKENDS[key]()
