id: conflict-marker
severity: P1
message: A merge conflict marker is left in the file
note: >-
  The merge was never finished. In a file that no test loads, such as a config or a document, nothing else
  will notice.
fix: Resolve the conflict and delete the markers.
# One hit for a whole conflict. A row of equals signs alone is a heading in Markdown and reStructuredText.
text: '^<{7}(?: .*)?\r?$(?:(?:\n(?!<{7}|>{7}).*)*+\n>{7}.*)?|^>{7} \S.*'
examples:
  path: notes.md
  match:
    - "<<<<<<< HEAD\na = 1\n=======\na = 2\n>>>>>>> feature\n"
    - "<<<<<<< HEAD\r\na = 1\r\n=======\r\na = 2\r\n>>>>>>> feature\r\n"
    - "<<<<<<< ours\na = 1\n"
    - "a = 2\n>>>>>>> 1a2b3c4 (Add a)\n"
  no_match:
    - "Heading\n=======\n"
    - "<<<<<<<<<<<<<<<< banner\n"
    - "marker = '<<<<<<< HEAD'\n"
    - ">>> print(1)\n"
