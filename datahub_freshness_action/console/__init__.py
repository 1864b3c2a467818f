"""Web pages. They read a feature only through its `api`, and need the `web` extra."""
