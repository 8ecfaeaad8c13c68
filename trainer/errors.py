class TrainingError(Exception):
    """Training or export cannot go on. The message is one line, written for the user."""
