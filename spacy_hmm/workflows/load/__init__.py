"""Opening a pipeline by its language, or by the name of the package."""
