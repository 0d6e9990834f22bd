"""Colours and signs. Every state has a sign and a word of its own, so nothing is told by colour alone."""

from rich.color_triplet import ColorTriplet
from rich.terminal_theme import TerminalTheme
from rich.text import Text
from textual.theme import Theme

from council.report.escape import one_line

INK, MUTED, FAINT = "#d5dae3", "#8791a3", "#454d5d"
GROUND, RAISED = "#161a21", "#242b37"
BLUE, GREEN, RED, AMBER, VIOLET, TEAL = "#7eb0f0", "#8cc98f", "#f0837f", "#e3bd75", "#c2a0ec", "#79c5c9"

THEME = Theme(
    name="council",
    primary=BLUE,
    secondary=TEAL,
    accent=BLUE,
    warning=AMBER,
    error=RED,
    success=GREEN,
    foreground=INK,
    background=GROUND,
    surface=RAISED,
    panel=RAISED,
    variables={"border-blurred": FAINT, "scrollbar": FAINT, "scrollbar-background": GROUND},
)


def _rgb(colour: str) -> ColorTriplet:
    return ColorTriplet(*bytes.fromhex(colour[1:]))


# What the text report's eight colours become.
ANSI_THEME = TerminalTheme(
    _rgb(GROUND), _rgb(INK), [_rgb(each) for each in (GROUND, RED, GREEN, AMBER, BLUE, VIOLET, TEAL, INK)]
)

STATES = {
    "PASS": ("✓", GREEN),
    "FAIL": ("✗", RED),
    "INCONCLUSIVE": ("?", AMBER),
    "STALE": ("≠", VIOLET),
    "queued": ("·", MUTED),
    "running": ("●", BLUE),
    "quiet": ("○", TEAL),
    "retrying": ("↻", AMBER),
    "reviewed": ("✓", GREEN),
    "dead": ("✗", RED),
    "timed_out": ("!", RED),
    "cancelled": ("■", AMBER),
    "abandoned": ("†", RED),
    "blocking": ("✗", RED),
    "disputed": ("?", AMBER),
    "advisory": ("○", TEAL),
    "dismissed": ("·", MUTED),
    "fixed": ("✓", GREEN),
    "waived": ("~", VIOLET),
}


def colour(state: str) -> str:
    return STATES[state][1]


def signed(state: str, words: str | None = None, *, bold: bool = False) -> Text:
    sign, style = STATES[state]
    return line(f"{sign} {state if words is None else words}", f"bold {style}" if bold else style)


def line(text: str, style: str = "") -> Text:
    """Any text, from a model or a diff too, as one line that is neither markup nor escape codes."""
    return Text.assemble((one_line(text), style))


def muted(text: str) -> Text:
    return line(text, MUTED)
