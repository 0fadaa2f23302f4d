"""Write Cubby plugins in Python. A tool is a typed function with a docstring.

The modules `ask`, `call`, `http` and `store` reach the host.
"""

from ._access import Access, OAuth
from ._content import Audio, Image, Link, Message
from ._errors import Failed, InvalidInput, NotFound, Unanswered
from ._plugin import Plugin

__all__ = [
    "Access",
    "Audio",
    "Failed",
    "Image",
    "InvalidInput",
    "Link",
    "Message",
    "NotFound",
    "OAuth",
    "Plugin",
    "Unanswered",
]
