"""`make results`: the comparisons behind docs/results.md, and the tables that they fill."""
