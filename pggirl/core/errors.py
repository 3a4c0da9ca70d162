"""Errors that a user can put right. Each message gives the cause and the remedy."""


class PggirlError(ValueError):
    """A mistake in the input. The command line prints it and exits with status 2."""


class DataError(PggirlError):
    """Data that are missing, malformed, or too poor for the method."""


class ParameterError(PggirlError):
    """A setting that is unknown or impossible."""


class PggirlWarning(UserWarning):
    """A result that exists but needs care."""
