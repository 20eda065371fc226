"""SQL for the ids that merges leave behind.

Visits, sizes and corrections stay under the id that they were recorded for, and are read through
the aliases. So a merge need not move them, and undoing it gives them back.
"""

ALL_IDS = "(SELECT ?1 UNION ALL SELECT id FROM aliases WHERE object = ?1)"  # of object ?1


def current_id(column: str) -> str:
    """SQL for the id in a column, or for the id that it was merged into.

    The column's name must be qualified with its table.
    """
    return f"coalesce((SELECT object FROM aliases WHERE aliases.id = {column}), {column})"
