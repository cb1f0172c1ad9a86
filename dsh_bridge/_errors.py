"""Everything that the bridge raises.

CommandError             raised by a plugin; the only exception whose text users see
BridgeError
    HostError            dsh refused or failed a call
        ModelError       the model's provider did
    ServiceUnavailable   this dsh lacks the service
    ConnectionLost       dsh has gone
"""


class CommandError(Exception):
    """End the command with this text. dsh logs it, so it must hold no secret."""


class BridgeError(Exception):
    """A call to dsh did not succeed."""


class HostError(BridgeError):
    """`code` is dsh's own, such as `FS_NOT_FOUND`.

    `message` can quote paths and content, so it is left out of `str(error)`.
    """

    def __init__(self, code: str, message: str = "") -> None:
        super().__init__(code)
        self.code = code
        self.message = message


class ModelError(HostError):
    """`status` is the provider's HTTP status, and `retry_after` the seconds it asked to wait."""

    def __init__(
        self,
        code: str,
        message: str = "",
        *,
        status: int | None = None,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(code, message)
        self.status = status
        self.retry_after = retry_after


class ServiceUnavailable(BridgeError):
    pass


class ConnectionLost(BridgeError):
    pass
