"""From a history to a result, and from results to cells, changes and surprises."""
