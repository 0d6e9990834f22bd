id: pipe-hides-exit-code
severity: P2
message: An exit code is read through a pipe without pipefail
note: A pipeline exits with the code of its last command, so a failure before `tee` or `tail` reads as success.
fix: 'Add `set -o pipefail` (in a workflow, `shell: bash`), or read `${PIPESTATUS[0]}`.'
language: bash
file_has: '\|\s*(tee|tail|head|cat|sed|awk|sort|tr|cut|ts|grep)\b'
file_lacks: '^[^#\n]*(-\w*o pipefail|setopt pipe_?fail|PIPESTATUS|pipestatus|shell: bash\s*$)'
utils:
  filtered:
    kind: pipeline
    has:
      nthChild: {position: 1, reverse: true}
      regex: '^(tee|tail|head|cat|sed|awk|sort|tr|cut|ts)( |$)'
    not: {regex: '^(echo|printf|cat) '}
  reads-the-code:
    regex: '^[^\n]*\$\?'
    not: {kind: comment}
  # The next statement, whether a newline or a semicolon comes between.
  code-is-read:
    precedes: {matches: reads-the-code, stopBy: {not: {any: [{kind: comment}, {regex: '^;$'}]}}}
  runs-tests:
    has: {any: [{matches: test-run}, {has: {matches: test-run}}]}
rule:
  any:
    - matches: filtered
      any:
        - matches: runs-tests
        - matches: code-is-read
        - inside: {kind: redirected_statement, matches: code-is-read}
        - inside: {kind: command_substitution, inside: {kind: variable_assignment, matches: code-is-read}}
        - follows: {regex: ^if$}
        - {nthChild: 1, inside: {kind: list, has: {nthChild: 2, matches: failure}}}
    # The code of grep is often the one that is wanted, so it counts only after tests or the project's own script.
    - kind: pipeline
      has: {nthChild: {position: 1, reverse: true}, regex: '^grep ', not: {regex: ' -[a-zA-Z]*q| --quiet'}}
      any: [{matches: runs-tests}, {regex: '^\./', matches: code-is-read}]
examples:
  match:
    - pytest 2>&1 | tee test.log
    - "./deploy | tail -5\nif [ $? -ne 0 ]; then exit 1; fi"
    - ./gate | tail -1; echo "exit $?"
    - "out=$(./gate | tail -1)\ncode=$?"
    - if ./gate | tee log; then echo ok; fi
    - ./gate | tee log || exit 1
    - {path: .github/workflows/ci.yml, code: "steps:\n  - run: go test ./... | tee log"}
    - {before: "set -o pipefail\nnpm test | tee log", code: "npm test | tee log"}
    - pytest | grep passed
    - "./run | grep ok\necho $?"
    - {path: ci.sh, code: python test.py | tee log}
  no_match:
    - "ps ax | grep server\necho $?"
    - "set -euo pipefail\npytest | tee test.log"
    - "./deploy | tee log\nexit ${PIPESTATUS[0]}"
    - "./list | grep -q a\necho $?"
    - "ls | sort\n./gate\necho $?"
    - {path: .github/workflows/ci.yml, code: "steps:\n  - run: go test ./... | tee log\n    shell: bash"}
