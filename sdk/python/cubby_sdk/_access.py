from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class OAuth:
    """What `cubby login` offers the user, who sees it all and can change any of it.

    An address that is only a path is on the secret's host. With `token_url` alone, the flow is client credentials.
    `discovery_url` is an OpenID Connect discovery document, and `client_id` a public client that you registered.
    """

    authorization_url: str | None = None
    device_authorization_url: str | None = None
    token_url: str | None = None
    refresh_url: str | None = None
    discovery_url: str | None = None
    client_id: str | None = None
    scopes: Sequence[str] = ()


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
        cls,
        reason: str,
        *,
        host: str | None = None,
        setting: str | None = None,
        methods: Sequence[str] | None = None,
        by_path: bool = False,
        optional: bool = False,
    ) -> "Access":
        """HTTP requests to `host`, to the host of the URL in `setting`, or else to hosts that the user picks.

        `methods` are the only ones that it may use, whatever the user grants. With `by_path`, it may send only the
        requests that a grant lists with `--allow`.
        """
        access = cls._new("http", reason, host=host, setting=setting, by_path=by_path, optional=optional)
        # An empty list allows nothing, so it must not be dropped.
        if methods is not None:
            access.details["methods"] = methods
        return access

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
        oauth: OAuth | None = None,
        optional: bool = False,
    ) -> "Access":
        """A secret that Cubby adds to requests. The plugin never sees it.

        `key` names the header or query key. `url` is the page where a user gets the secret. With `oauth`, the
        user gets it with `cubby login`, and it is sent as a Bearer token.
        """
        access = cls._new(
            "secret", reason, name=name, scheme=scheme, key=key, host=host, setting=setting, url=url, optional=optional
        )
        if oauth is not None:
            access.details["scheme"] = "bearer"
            access.details["oauth"] = {field: value for field, value in asdict(oauth).items() if value}
        return access

    @classmethod
    def _new(cls, kind: str, reason: str, **details: object) -> "Access":
        return cls(kind, reason, {key: value for key, value in details.items() if value})
