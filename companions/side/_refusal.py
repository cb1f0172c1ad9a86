"""Why a request was not carried out."""


class Refusal(Exception):
    """`key` names the phrase `error.<key>`. dsh logs it, so no value may hold a user's text."""

    def __init__(self, key: str, **values: object) -> None:
        super().__init__(key)
        self.key = key
        self.values = values
