"""The records of annotation tools, whatever their keys."""
