class StorageError(Exception):
    """Stored data cannot be read or written. The message is one line, written for the user."""


class StoreAccessError(StorageError):
    """The fault is in reaching the store, and says nothing of the file."""


class StoreUnreachableError(StoreAccessError):
    """The store did not answer, and may yet."""
