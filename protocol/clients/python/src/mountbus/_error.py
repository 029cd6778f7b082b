from collections.abc import Sequence
from typing import Literal, Self

from .protocol import Code, Ending, Failure


class BusError(Exception):
    """A refusal by the server, an op's failure, or `disconnected`. An op of your own may raise one, too."""

    def __init__(
        self,
        message: str,
        code: Code | Literal["disconnected"] = "failed",
        *,
        retryable: bool = False,
        nearest: Sequence[str] = (),
    ) -> None:
        super().__init__(message)
        self.code = code
        self.retryable = retryable
        """The same request can be sent again without harm, and may then succeed."""
        self.nearest = list(nearest)
        """For an unknown mount, the known ones that are most like it."""

    @classmethod
    def of(cls, failure: Failure) -> Self:
        nearest = failure.get("nearest", ())
        return cls(failure["message"], failure["code"], retryable=failure["retryable"], nearest=nearest)


def unreachable(message: str) -> BusError:
    """The request never left this process."""
    return BusError(message, "disconnected", retryable=True)


def raise_if_broken(ending: Ending) -> None:
    """Raises unless the answer is whole, or was cut short on purpose."""
    if "error" in ending:
        raise BusError.of(ending["error"])
    if ending["reason"] == "interrupted":
        raise BusError("The answer was interrupted: mountbus stopped.", "unavailable")
