"""Numbers as people write them: decimal commas, thousands marks, percents and units."""
