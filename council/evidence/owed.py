"""Tests that have failed, and whether they have passed since: under their own names, or under new ones."""

from collections.abc import Sequence

from council.core.digest import digest, short
from council.core.evidence import FailedTest
from council.core.findings import Finding
from council.evidence.changed import ChangedFiles
from council.evidence.findings import AND_THE_REST, quoted_name
from council.evidence.junit import Case


class Owed:
    """Looks for tests among the results of one run at the head."""

    def __init__(self, changed: ChangedFiles, cases: Sequence[Case]) -> None:
        self._changed, self._origins, self._cases = changed, changed.origins, cases
        self._by_name = {quoted_name(case): case for case in cases}

    def describe(self, case: Case, path: str | None) -> FailedTest:
        """Return what a later run needs to know a failed test by."""
        declaration = self._origins.declaration_of(case, path) if path else None
        is_alone = all(other.status == "failed" for other in self._group(path, case.suite))
        if (path and self._origins.is_named_as(case, path)) or (is_alone and not declaration):
            return FailedTest(body=self._names_in(path), size=self._size_of(path), whole=case.suite)
        body = declaration.body if declaration else ""
        return FailedTest(body=body, size=len(self._alike(case, path, {body})))

    def what_became_of(self, failure: Finding, ran_on_base: Sequence[Case]) -> tuple[bool, str | None]:
        """Return whether an earlier failure is cleared, and if its test no longer runs, how that shows.

        With neither, it still fails, which the run reports by itself.
        """
        names = (failure.quote or "").split("\n")
        if len(names) == 1:
            return self._of_one(names[0], failure.path, failure.test or FailedTest())
        if AND_THE_REST in names:
            names = [*names[:-1], *map(quoted_name, ran_on_base)]
        gone = [
            name for name in names if name not in self._by_name or self._by_name[name].status == "skipped"
        ]
        return (
            not gone,
            f"These were skipped, or are not in the report: {', '.join(gone[:10])}." if gone else None,
        )

    def _of_one(self, name: str, path: str | None, test: FailedTest) -> tuple[bool, str | None]:
        case = self._by_name.get(name)
        if case and case.status == "failed":
            return False, None
        if case and case.status == "skipped":
            return False, f"The runner skipped it: {case.message[:200] or 'it gave no reason'}"
        if test.whole is not None:
            renamed = [
                each for each in self._changed.tests if test.size and self._names_in(each) == test.body
            ]
            for file in [path, *renamed]:
                has_run = any(each.status != "skipped" for each in self._group(file, test.whole))
                if has_run and self._size_of(file) >= test.size:
                    return True, None
            return False, "Its file is gone, is left out, or declares fewer tests than it did."

        path = (case and self._changed.file_of(case)) or path
        now = self._origins.declaration_of(case, path) if case and path else None
        alike = self._alike(case, path, {test.body, now.body if now else ""})
        if len(alike) >= test.size:
            return case is not None or all(each.status == "passed" for each in alike), None
        if alike:
            return False, f"It was one of {test.size} cases of its code, and {len(alike)} of them still run."
        return False, "It is not in the report, and no test that ran has its code."

    def _alike(self, case: Case | None, path: str | None, bodies: set[str]) -> list[Case]:
        """Return the tests that ran and have one of these bodies or, where none is known, the test's name."""
        found = {each for each in self._cases if case and each[1:3] == case[1:3]}
        for file in dict.fromkeys(filter(None, [path, *self._changed.tests])):
            if any(each.body in bodies for each in self._origins.declarations(file).values()):
                for each in self._origins.cases_of(file, self._cases):
                    declaration = self._origins.declaration_of(each, file)
                    if declaration and declaration.body in bodies:
                        found.add(each)
        return [each for each in found if each.status != "skipped"]

    def _group(self, path: str | None, suite: str) -> list[Case]:
        if path:
            return self._origins.cases_of(path, self._cases)
        return [case for case in self._cases if case.suite == suite]

    def _names_in(self, path: str | None) -> str:
        return short(digest(sorted(self._origins.declarations(path)))) if path else ""

    def _size_of(self, path: str | None) -> int:
        return len(self._origins.declarations(path)) if path else 0
