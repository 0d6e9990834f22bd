"""Building the policy from its source and the command line."""

import re
from collections.abc import Callable, Sequence

from msgspec import structs

from council.config.prompts import prompts_sha
from council.config.seats import resolve_seat
from council.config.settings import Settings, decode_text
from council.config.source import Source, user_source
from council.core.diff import Excluded, exclude_nothing
from council.core.digest import digest
from council.core.errors import CouncilError
from council.core.policy import PathRule, Policy, seat_sha
from council.core.seat import Seat


def build_policy(source: Source | None, panel: Sequence[str] = (), adjudicator: str | None = None) -> Policy:
    """Resolve every seat and file that the source names.

    `panel` and `adjudicator` come from the command line, and override the file's.
    """
    settings = source.file.settings if source else Settings()
    if source and not panel:
        _require_panel(source)
    names = list(dict.fromkeys(panel or settings.panel or ()))
    adjudicator_name = adjudicator or settings.adjudicator
    seats = _SeatLookup(source)
    policy = Policy(
        panel=tuple(seats.find(name) for name in names or ["rules"]),
        adjudicator=seats.find(adjudicator_name) if adjudicator_name else None,
        block_on=settings.block_on,
        exclude=settings.exclude,
        unmasked=settings.unmasked,
        is_unmasked=exclusion(settings.unmasked, "unmasked"),
        strict_base=settings.strict_base,
        max_cost_usd=settings.max_cost_usd,
        max_parts=settings.max_parts,
        incremental=settings.incremental,
        waivers=settings.waivers,
        wanted_reviews=settings.min_reviews,
        source="the command line" if panel else "no policy",
        official=not panel and not adjudicator,
        configured=bool(names),
    )
    if source:
        policy = structs.replace(
            policy,
            instructions=_read_files(source, settings.instructions, "instructions"),
            paths=_path_rules(source, seats, with_panels=not panel),
            origin=source.origin,
            source=source.file.label,
            official=policy.official and source.origin != "option",
        )
    policy = structs.replace(
        policy,
        top_panel=policy.panel,
        min_reviews=min(settings.min_reviews, len(policy.models)),
        fallbacks=_fallbacks(policy, seats),
    )
    _check_roles(policy)
    _check_reproduce(policy)
    if panel and not adjudicator and not policy.models:
        policy = _without_adjudicator(policy, seats)
    policy = _with_borrowed_seats(policy, seats)
    return structs.replace(policy, sha=_policy_sha(policy))


def exclusion(patterns: Sequence[str], key: str = "exclude") -> Excluded:
    """Return a test of whether a path matches the patterns of a setting, which may have none."""
    if not patterns:
        return exclude_nothing
    return _matcher(patterns, key)


def _matcher(patterns: Sequence[str], key: str) -> Callable[[str], bool]:
    """Return a test of whether a path matches the patterns of the setting `key`, which have gitignore's syntax."""
    import pathspec

    for pattern in patterns:
        if re.search(r"\[:\w+:\]", pattern):  # pathspec would misread it
            raise CouncilError(
                f"{key}: {pattern!r} names a class of characters.", "Spell it out, as in [0-9]."
            )
        try:
            pathspec.GitIgnoreSpec.from_lines([pattern])
        except (ValueError, re.error) as error:
            hint = "Each entry is a line in gitignore syntax."
            raise CouncilError(f"{key}: {pattern!r} is not a pattern: {error}", hint) from None
    return pathspec.GitIgnoreSpec.from_lines(patterns).match_file


class _SeatLookup:
    """Finds a seat in the policy, then in the user's own file, then among the presets."""

    def __init__(self, source: Source | None) -> None:
        self._sources: list[Source] = []
        if source:
            self._sources.append(source)
        if not source or source.origin != "user":
            users_own = user_source()
            if users_own:
                self._sources.append(users_own)
        if source:
            # A mistake in a table that is not on the panel is reported too, so that it cannot lie in wait.
            for name in source.file.settings.seats:
                resolve_seat(name, [source.file])

    def find(self, name: str) -> Seat:
        """Return the seat, with its rule files read from the same place as its table."""
        seat = resolve_seat(name, [source.file for source in self._sources])
        source = self._source_of(name)
        if source and seat.rule_files:
            return structs.replace(seat, rule_texts=_read_files(source, seat.rule_files, "rule_files"))
        return seat

    def is_borrowed(self, name: str) -> bool:
        """Whether the default branch names this seat and only the user's own file defines it."""
        source = self._source_of(name)
        return source is not None and source.origin == "user" and self._sources[0].origin == "default_branch"

    def _source_of(self, name: str) -> Source | None:
        for source in self._sources:
            if name in source.file.settings.seats:
                return source
        return None


def _require_panel(source: Source) -> None:
    panel = source.file.settings.panel
    if panel is None and source.origin == "user":  # the user's own file may define seats and nothing else
        return
    if not panel:
        hint = 'For example: panel = ["codex", "rules"]'
        raise source.file.error("panel names no seat.", "panel", hint=hint)


def _path_rules(source: Source, seats: _SeatLookup, *, with_panels: bool) -> tuple[PathRule, ...]:
    """Resolve the `[[paths]]` entries. `--seat` replaces their panels as it does the top-level one."""
    rules = []
    for index, entry in enumerate(source.file.settings.paths):
        for pattern in entry.match:
            has_backslash = re.search(r"\w\\[\w*]", pattern)
            if pattern.startswith("./") or has_backslash:  # it would match nothing, in silence
                hint = "Write it from the repository's root, with forward slashes, as in payments/**"
                raise source.file.error(f"match: {pattern!r} matches no file.", "match", index, hint)
        panel: tuple[Seat, ...] = ()
        if with_panels and entry.panel:
            panel = tuple(map(seats.find, dict.fromkeys(entry.panel)))
        rules.append(
            PathRule(
                match=entry.match,
                matches=_matcher(entry.match, "match"),
                block_on=entry.block_on,
                instructions=_read_files(source, entry.instructions, "instructions"),
                panel=panel,
            )
        )
    return tuple(rules)


def _read_files(source: Source, names: Sequence[str], key: str) -> dict[str, str]:
    """Return the text of each file that the setting `key` names."""
    texts = {}
    for name in names:
        data = source.read(name)
        if data is None:
            hint = "It is read from the same place as the policy. Add it there, or take it off the list."
            raise source.file.error(f"{key} names {name}, and there is no such file.", key, hint=hint)
        texts[name] = decode_text(data)
    return texts


def _fallbacks(policy: Policy, seats: _SeatLookup) -> dict[str, Seat]:
    fallbacks = {}
    for seat in policy.seats.values():
        for name in seat.fallback:
            fallbacks[name] = seats.find(name)
    return fallbacks


def _without_adjudicator(policy: Policy, seats: _SeatLookup) -> Policy:
    """Take the file's adjudicator away. Someone who names only tools with `--seat` expects no model to be called."""
    panel = tuple(structs.replace(seat, reproduce=False) for seat in policy.panel)
    policy = structs.replace(policy, adjudicator=None, panel=panel, top_panel=panel, fallbacks={})
    return structs.replace(policy, fallbacks=_fallbacks(policy, seats))


def _check_roles(policy: Policy) -> None:
    """Refuse an analyzer as the adjudicator, and a fallback of another sort than its seat."""
    seats = policy.reviewers
    if policy.adjudicator:
        if policy.adjudicator.is_tool:
            raise CouncilError(
                f"{policy.adjudicator.name} is an analyzer, so it cannot adjudicate.", "Name a model."
            )
        seats.append(policy.adjudicator)
    for seat in seats:
        for name in seat.fallback:
            if policy.fallbacks[name].is_tool != seat.is_tool:
                raise CouncilError(
                    f"{name} cannot be the fallback of {seat.name}: one is a model and the other an analyzer."
                )


def _check_reproduce(policy: Policy) -> None:
    names = [seat.name for seat in policy.reviewers if seat.reproduce]
    if names and not policy.adjudicator:
        raise CouncilError(
            f"{names[0]} sets reproduce, and there is no adjudicator to write the reproducers.",
            'Name one, as in adjudicator = "claude", or take reproduce out.',
        )
    if len(names) > 1:
        raise CouncilError(
            f"{' and '.join(names)} set reproduce.", "Leave it on the one that is to run them."
        )


def _with_borrowed_seats(policy: Policy, seats: _SeatLookup) -> Policy:
    """List the borrowed seats. If the user made one of them optional, the policy is no longer the official one."""
    if not policy.official:
        return policy
    borrowed = tuple(filter(seats.is_borrowed, policy.seats))
    is_relaxed = any(seat.name in borrowed and not seat.required for seat in policy.reviewers)
    return structs.replace(policy, borrowed=borrowed, official=not is_relaxed)


def _policy_sha(policy: Policy) -> str:
    """Digest whatever shapes a verdict. A new setting may join only when it is not at its default."""
    optional: list[object] = []
    if policy.incremental:
        optional.append("incremental")
    if policy.unmasked:
        optional.append(("unmasked", policy.unmasked))
    if policy.confirms_waivers:
        optional.append(("waivers", policy.waivers))
    for rule in policy.paths:
        names = sorted(seat.name for seat in rule.panel)
        optional.append((rule.match, rule.block_on, rule.instructions, names, policy.wanted_reviews))
    return digest(
        sorted(seat.name for seat in policy.panel),
        policy.adjudicator.name if policy.adjudicator else None,
        {name: seat_sha(seat, on_panel=True) for name, seat in policy.seats.items()},
        policy.block_on,
        policy.min_reviews,
        policy.exclude,
        policy.instructions,
        policy.strict_base,
        policy.configured,
        prompts_sha(
            with_rules=any(seat.kind == "rules" for seat in policy.seats.values()),
            with_reproducers=any(seat.reproduce for seat in policy.seats.values()),
        ),
        *optional,
    )
