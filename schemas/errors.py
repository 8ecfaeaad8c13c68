class StorageError(Exception):
    """Stored data cannot be read or written. The message is one line, written for the user."""


class StoreUnreachableError(StorageError):
    """The store did not answer, and may yet."""
