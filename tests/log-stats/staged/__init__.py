"""A shop behind nginx, and a fault to stage under it."""
