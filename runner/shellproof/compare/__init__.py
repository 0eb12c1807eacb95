"""The statistics and tables that comparisons of tasks and of grades share."""
