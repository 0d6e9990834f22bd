"""A seat at a glance: as a card, or as one row where cards would not fit."""

from rich.text import Text

from council.core.view import SeatView
from council.report import words
from council.report.progress import label
from council.tui.feed import Followed
from council.tui.layout import WIDE, clock, fit, gauge, joined, size, sparkline, spread
from council.tui.palette import AMBER, FAINT, INK, MUTED, colour, line, muted, signed

CARD_HEIGHT, CARD_WIDTH = 5, 39  # at the least


def state(run: Followed, seat: SeatView) -> Text:
    phase = run.phase(seat)
    return signed(phase, phase if phase == "abandoned" else label(seat, run.now))


def role(seat: SeatView) -> str:
    if seat.receipt:
        return words.seat_role(seat.receipt)
    return f"{seat.scope} adjudicator" if seat.role == "adjudicate" else seat.scope


def story(run: Followed, seat: SeatView) -> Text:
    """What it is doing, or how it ended."""
    phase, last = run.phase(seat), seat.last_attempt
    if seat.receipt:
        return (
            line(seat.receipt.evidence, INK) if seat.receipt.evidence else muted(seat.receipt.summary or "")
        )
    if phase == "abandoned":
        return muted("The gate's process died under it.")
    if phase == "retrying" and last:
        wait = last.at + (last.retry_in or 0) - run.now
        return line(f"again in {clock(wait)}. {last.evidence or ''}", AMBER)
    if phase == "queued":
        return muted("waiting for a free slot")
    return line(seat.activity or "")


def card(run: Followed, seat: SeatView, width: int, *, chosen: bool) -> list[Text]:
    inner, phase = width - 4, run.phase(seat)
    tint = colour(phase)
    edge = tint if phase in ("dead", "timed_out", "abandoned") else INK if chosen else FAINT
    corners, across, down = ("┏┓┗┛", "━", "┃") if chosen else ("╭╮╰╯", "─", "│")

    def border(ends: str, left: Text, right: Text) -> Text:
        right = Text.assemble(" ", right, " ") if right else right
        left = fit(left, min(left.cell_len, inner - right.cell_len - 2))
        fill = across * (inner - left.cell_len - right.cell_len - 2)
        return Text.assemble(
            (ends[0] + across, edge), " ", left, " ", (fill, edge), right, (across + ends[1], edge)
        )

    elapsed = _elapsed(run, seat)
    if seat.usual_seconds and run.alive and not seat.receipt:
        fraction = seat.elapsed(run.now) / seat.usual_seconds
        pace = gauge(fraction, inner - elapsed.cell_len - 2, AMBER if fraction > 1 else tint)
    else:
        pace = Text()
    flow = joined([line(size(seat.bytes)), _last_word(run, seat)])
    spark = _spark(run, seat, min(inner - 23, 30))
    body = [spread(elapsed, pace, inner), spread(flow, spark, inner), fit(story(run, seat), inner)]
    return [
        border(corners[:2], line(seat.name, "bold"), state(run, seat)),
        *(Text.assemble((down, edge), " ", each, " ", (down, edge)) for each in body),
        border(corners[2:], muted(role(seat)), muted(extras(seat))),
    ]


def row(run: Followed, seat: SeatView, width: int) -> Text:
    wide = width >= WIDE
    names = min(max(len(each.name) for each in run.seats), 16)
    states = max(17, *(len(label(each, run.now)) + 2 for each in run.seats))
    cells = [
        fit(line(seat.name, "bold"), names),
        fit(state(run, seat), states),
        fit(muted(role(seat)), 21 if wide else 0),
        fit(_elapsed(run, seat, brief=True), 13),
        _spark(run, seat, 16 if wide else 6 if states < 22 else 0),
        fit(line(size(seat.bytes)), 7, right=True),
        Text(" " * (not wide)) + joined([_last_word(run, seat), story(run, seat)]),
    ]
    return spread(joined(cells, "  " if wide else " "), muted(extras(seat) if wide else ""), width)


def _spark(run: Followed, seat: SeatView, width: int) -> Text:
    """Only a seat that is at work has colour here, so that the eye goes to it."""
    if not seat.output:
        return Text(" " * width)
    tint = colour(run.phase(seat)) if run.alive and not seat.receipt else FAINT
    return sparkline(seat.output, seat.ended or run.now, width, tint)


def _elapsed(run: Followed, seat: SeatView, *, brief: bool = False) -> Text:
    took = clock(seat.receipt.seconds if seat.receipt else seat.elapsed(run.now))
    if seat.receipt and seat.receipt.seconds < 10:
        return Text(words.duration(seat.receipt.seconds))
    if seat.usual_seconds is None:
        return Text(took)
    return Text.assemble(took, (f"{' of ~' if brief else ', usually '}{clock(seat.usual_seconds)}", MUTED))


def _last_word(run: Followed, seat: SeatView) -> Text:
    phase = run.phase(seat)
    if seat.receipt:
        return muted("" if seat.receipt.exit_code is None else f"exit {seat.receipt.exit_code}")
    if phase not in ("running", "quiet"):
        return Text()
    said = f"silent {clock(run.now - seat.last_sign)}" if seat.bytes else "no output yet"
    if phase == "quiet":
        return line(said, colour(phase))
    since = int(run.now - seat.last_sign)
    return muted(said if not seat.bytes else f"{since} s ago" if since else "just now")


def extras(seat: SeatView) -> str:
    if seat.receipt:
        return words.seat_extras(seat.receipt)
    parts = f"{seat.parts_done}/{seat.parts} parts" if seat.parts > 1 else ""
    return ", ".join(filter(None, [parts, "" if seat.cost_usd is None else words.money(seat.cost_usd)]))
