"""What the monitor has seen over time, in our own SQL database."""
