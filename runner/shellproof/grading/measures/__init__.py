"""The gates and measures that grade a patch."""
