"""Why a check failed, as far as a history shows it."""
