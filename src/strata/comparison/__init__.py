"""Each workload on each contender: the runs, their results, and the verdicts."""
