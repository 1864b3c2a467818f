"""Now, the table of datasets, and what the person on call can do."""
