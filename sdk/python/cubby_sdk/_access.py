from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Access:
    """Something that the plugin asks the user for. It gets what it asked for and was also granted.

    `reason` is shown to the person who decides. `optional` says that the plugin is useful without it.
    """

    kind: str
    reason: str
    details: dict[str, object]

    @classmethod
    def read(cls, reason: str, *, path: str | None = None, optional: bool = False) -> "Access":
        """Reading folders or files. Without `path`, the user picks them."""
        return cls._new("read", reason, path=path, optional=optional)

    @classmethod
    def write(cls, reason: str, *, path: str | None = None, optional: bool = False) -> "Access":
        """Reading and writing folders or files. Without `path`, the user picks them."""
        return cls._new("write", reason, path=path, optional=optional)

    @classmethod
    def http(
        cls, reason: str, *, host: str | None = None, setting: str | None = None, optional: bool = False
    ) -> "Access":
        """HTTP requests to `host`, to the host of the URL in `setting`, or else to hosts that the user picks."""
        return cls._new("http", reason, host=host, setting=setting, optional=optional)

    @classmethod
    def env(cls, name: str, reason: str, *, optional: bool = False) -> "Access":
        """One environment variable."""
        return cls._new("env", reason, name=name, optional=optional)

    @classmethod
    def model(cls, reason: str, *, optional: bool = False) -> "Access":
        """Questions for a language model, with `ask.model`."""
        return cls._new("model", reason, optional=optional)

    @classmethod
    def secret(
        cls,
        name: str,
        reason: str,
        *,
        scheme: Literal["bearer", "basic", "header", "query"] | None = None,
        key: str | None = None,
        host: str | None = None,
        setting: str | None = None,
        url: str | None = None,
        optional: bool = False,
    ) -> "Access":
        """A secret that Cubby adds to requests. The plugin never sees it.

        `key` names the header or query key. `url` is the page where a user gets the secret.
        """
        return cls._new(
            "secret", reason, name=name, scheme=scheme, key=key, host=host, setting=setting, url=url, optional=optional
        )

    @classmethod
    def _new(cls, kind: str, reason: str, **details: object) -> "Access":
        return cls(kind, reason, {key: value for key, value in details.items() if value})
