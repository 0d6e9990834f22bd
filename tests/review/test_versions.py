import pytest
from hypothesis import given
from hypothesis import strategies as st

from council.review import versions
from tests.support.judging import diff_of

texts = st.lists(st.sampled_from(["a", "b", "c", "", "-d", "+e"]), min_size=1, max_size=15)


def section(old, new):
    [file] = diff_of({"f": "\n".join(old) + "\n"}, {"f": "\n".join(new) + "\n"}).files
    return file


@given(texts, texts)
def test_a_diff_and_its_reverse_lead_from_each_version_to_the_other(old, new):
    new = [*new, "z"]
    file = section(old, new)

    assert versions.apply(file, old) == new
    assert versions.apply(versions.reverse(file), new) == old


@pytest.mark.parametrize(
    ("lines", "expected"), [(["top", "a", "b"], ["top", "a", "c"]), (["a", "other"], None)]
)
def test_a_hunk_is_found_where_it_has_moved_to_and_nowhere_else(lines, expected):
    file = section(["a", "b"], ["a", "c"])

    assert versions.apply(file, lines) == expected
