"""`init`: from what the catalog holds, and a URL for each database, to a first pipeline file."""
