from council.cli.amending import amending_command
from council.gate.amend import waive

command = amending_command(
    waive,
    help="Accept a concern as it is, and give a new verdict. Every later report of the lane shows the waiver.",
    reason_help="Why it may merge.",
)
