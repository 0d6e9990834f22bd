id: secret-token
severity: P1
message: An access token is committed
note: The text has the format of a live credential, and everyone who can read the history now holds it.
fix: Revoke the token and read its replacement from the environment or a secret store.
secret: token
# The formats are in council/core/secrets.py. The escapes keep this file from matching its own rule.
examples:
  path: settings.ini
  match:
    - "token = ghp\x5Fq7Zx0mT4vN1cR8sLw2YbHj5KdP9uF3gAe6Wo"
    - "key = AKI\x41Q7ZX2MT4VN3CR5SL"
    - "key = AIz\x61q7Zx0mT4vN1cR8sLw2YbHj5KdP9uF3gAe6W"
    - "key = sk-ant\x2Dapi03-q7Zx0mT4vN1cR8sLw2YbHj5KdP9uF3gAe6Wo"
    - "key = sk-proj\x2Dq7Zx0mT4vN1cR8sLw2YbHj5KdP9uF3gAe6Wo"
    - "bot = xoxb\x2D2718281828-q7Zx0mT4vN1cR8sLw2YbHj5K"
    - "key = sk_live\x5Fq7Zx0mT4vN1cR8sLw2YbHj5K"
    - "url = https://glpat\x2Dq7Zx0mT4vN1cR8sLw2Yb@git.example.invalid"
  no_match:
    - "key = AKI\x41IOSFODNN7EXAMPLE"
    - "token = ghp\x5Fxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"
    - token = ghp_short
    - class = task-list-item-with-a-very-long-name-that-goes-on-and-on
    - token = ${GITHUB_TOKEN}
