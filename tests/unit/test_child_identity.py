"""Which client a child takes when its clients have no names, as `Clients` was built after the imports."""

import pytest

from portqueue import Clients, PortQueue
from portqueue._client.isolation.identity import identify, recognise


def built(*tenants, folder="data"):
    return [PortQueue(f"sqlite:///{folder}/shop.db", table_prefix=f"{each}_") for each in tenants]


@pytest.mark.parametrize(
    ("in_worker", "in_child", "folder", "place"),
    [
        ("ab", "ba", "data", 1),
        ("ab", "b", "data", None),
        ("a", "b", "data", None),
        ("a", "a", "temporary", 0),
        ("ab", "a", "temporary", None),
    ],
)
def test_it_takes_the_one_on_the_same_tables_or_none(in_worker, in_child, folder, place):
    ours, theirs = built(*in_worker), built(*in_child, folder=folder)
    Clients(dict(zip(in_worker, ours, strict=True)))
    assert recognise(identify(ours[0], ours), theirs) is (None if place is None else theirs[place])
