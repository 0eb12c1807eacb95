"""What `task compare` and `tests compare` share: the statistics, the number formats and the page's parts."""
