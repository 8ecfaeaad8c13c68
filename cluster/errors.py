class ClusterError(Exception):
    """A job cannot run where it was sent. The message is one line, written for the user."""


class TimeUpError(ClusterError):
    def __init__(self, message: str = "stopped at --max-hours") -> None:
        super().__init__(message)
