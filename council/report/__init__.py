"""A verdict, or a run in progress, as text, JSON, Markdown or SARIF."""
