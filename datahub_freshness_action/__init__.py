"""Measure how fresh a catalog's data really is, and record it in DataHub.

The product is used through its Actions plugins and its command. The Python API is the version,
and `orchestrators.wait_until_fresh`.
"""

__all__ = ["__version__"]

__version__ = "0.1.0"
