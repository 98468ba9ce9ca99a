"""The statements that differ under Citus, whose coordinator sends each on to the node that has the tables."""

from ._statements import CLOCK, first_state, option_types


def for_citus(sql: str) -> str:
    """The coordinator turns the clock into a constant, and fails if it stands in a subquery of its own."""
    return sql.replace(f"(SELECT {CLOCK})", f"({CLOCK})")


def insert_one(optional: tuple[str, ...]) -> str:
    """VALUES goes straight to the node, where a SELECT would be copied there in a transaction."""
    given = {name: f"CAST(:{name} AS {kind})" for name, kind in option_types(optional).items()}
    given |= {"id": "CAST(:ids AS text)", "data": "CAST(:payloads AS text)", "now_ms": CLOCK}
    given["run_at"] = f"coalesce({given['start_at']}, {CLOCK} + {given['delay_ms']})"
    values = first_state(optional, given.__getitem__)
    return f"INSERT INTO {{job}} ({', '.join(values)}) VALUES ({', '.join(values.values())})"
