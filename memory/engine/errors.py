"""The one exception that callers are meant to see."""


class Refusal(Exception):
    """A request that cannot be served. `detail` says what is wrong and how to mend it."""

    def __init__(
        self, detail: str, *, code: str = "invalid", field: str | None = None, status: int = 400, retry_after: int = 0
    ) -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code
        self.field = field
        self.status = status
        self.retry_after = retry_after
