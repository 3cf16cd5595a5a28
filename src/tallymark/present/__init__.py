"""Results become documents: the report, the lessons, and the verdicts on claims. No format is chosen yet."""
