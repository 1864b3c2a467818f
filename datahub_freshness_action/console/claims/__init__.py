"""The review queue, the agents, the collapse index, and a page for each claim."""
