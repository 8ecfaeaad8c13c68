class ClusterError(Exception):
    """A job cannot run where it was sent. The message is one line, written for the user."""
