"""How pages name and explain states and roles."""

TONES = {"Stale": "bad", "Unmeasured": "unknown", "Uncovered": "unknown", "Fresh": "good"}
"""In the order in which the states are listed."""
MEANINGS = {
    "root cause": "It is stale, and nothing upstream explains that.",
    "echo": "It is stale only because an upstream is stale.",
    "layered break": "Its upstream is stale, but its own load stopped too. Both need fixing.",
    "unattributed": "It is stale, and the monitor cannot tell whether an upstream is the cause.",
    "broken": "It was measured before, and has since been emptied, dropped or closed to us.",
    "late": "It is still fresh, but past its time for a warning.",
    "stale upstream": "It is built on data that is stale or broken.",
}
"""Of the terms that a note can start with. Any other note starts with a reason."""
