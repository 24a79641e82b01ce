"""Every error that rwt raises on purpose. Each message is one sentence for the user."""

import re

_PASSWORD = re.compile(r"(://[^/:@\s]*+:)[^/\s]*(?=@)|([?&]\w{0,20}password=)[^&\s]+")


class RwtError(Exception):
    """The root of the tree."""


class OptionError(RwtError, ValueError):
    """An option is unknown, out of range or at odds with another."""


class InputError(RwtError, ValueError):
    """A graph, a signature or a collection can't be read."""


class EmptyError(InputError):
    """A file holds no rows. In a series, that is a period in which nothing happened."""


class MismatchError(RwtError, ValueError):
    """Two signatures were made in ways that can't be compared."""


class OutputError(RwtError):
    """A result can't be written."""


class MissingExtraError(RwtError, ImportError):
    """A feature needs an optional package."""

    def __init__(self, package: str, extra: str) -> None:
        super().__init__(package, extra)  # pickle makes an error again from these

    def __str__(self) -> str:
        package, extra = self.args
        return (
            f"This needs {package}: run `pip install {package}`, "
            f"or install rwt-similarity with its [{extra}] extra."
        )


class ServiceError(RwtError):
    """The cluster can't be reached, or didn't finish a job."""


def without_passwords(text: str) -> str:
    """Hide the password of each URL.

    >>> without_passwords("https://ann:secret@example.org/a.csv?password=secret")
    'https://ann:***@example.org/a.csv?password=***'
    """
    return _PASSWORD.sub(r"\1\2***", text) if "://" in text else text
