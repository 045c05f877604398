"""Making a fast pipeline from a slow one."""
