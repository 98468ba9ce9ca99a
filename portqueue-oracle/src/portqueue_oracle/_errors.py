"""What Oracle's and python-oracledb's error codes mean."""

import re

from portqueue.sql import ErrorKind

CALL_TIMEOUT = "DPY-4024"
DUPLICATE_KEY = "ORA-00001"
NOT_IN_THIS_EDITION = "ORA-00439"
# A table, a transaction, a standby, a session and a user.
READ_ONLY = {"ORA-12081", "ORA-01456", "ORA-16000", "ORA-28193", "ORA-28194"}
UNKNOWN_SERVICE = "DPY-6001"

_CODES = {
    ErrorKind.MISSING_TABLE: "ORA-00942",
    ErrorKind.ALREADY_EXISTS: "ORA-00955 ORA-01408",
    # Busy, deadlock, a table that has just changed, and another session's DDL.
    ErrorKind.CONFLICT: "ORA-00054 ORA-00060 ORA-01466 ORA-04020 ORA-08176 ORA-08177 ORA-14411",
    ErrorKind.DISCONNECTED: (
        "DPY-1001 DPY-4011 ORA-00028 ORA-01012 ORA-01033 ORA-01089 ORA-01092 ORA-02396 ORA-03113 ORA-03114 "
        "ORA-02399 ORA-03135"
    ),
    # A standby, a database that is not open, and a listener that is down, lacks the service or is full.
    ErrorKind.UNAVAILABLE: (
        "ORA-16000 ORA-01034 ORA-01109 ORA-01219 DPY-6000 DPY-6001 DPY-6005 ORA-12514 ORA-12516 ORA-12528 "
        "ORA-12541 ORA-00018 ORA-00020"
    ),
}
KINDS = {code: kind for kind, codes in _CODES.items() for code in codes.split()}


def codes_of(error: BaseException) -> list[str]:
    """Read the codes that begin the message's lines. ORMs wrap the error, and keep those."""
    message = str(error).partition("[SQL:")[0]
    return re.findall(r"^(?:\([\w.]+\) )?((?:ORA|DPY)-\d+):", message, re.MULTILINE)
