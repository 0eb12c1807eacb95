"""Makes a case from a bug-fix commit, with the setup that the project's own metadata asks for."""
