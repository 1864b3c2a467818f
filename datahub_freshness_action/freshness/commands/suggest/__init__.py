"""What the learner finds, as rules that pin it. It writes nothing."""
