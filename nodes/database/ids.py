"""SQL for the ids that merges leave behind.

Visits, sizes and corrections stay under the id that they were recorded for, and are read through
the aliases. So a merge need not move them, and undoing it gives them back.
"""

FAMILY = "(SELECT ?1 UNION ALL SELECT id FROM aliases WHERE object = ?1)"  # every id of object ?1


def present(column: str) -> str:
    """The id that the one in this column leads to now. The column's name must be qualified."""
    return f"coalesce((SELECT object FROM aliases WHERE aliases.id = {column}), {column})"
