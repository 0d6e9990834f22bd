# Utilities that any shell rule, a project's included, can use with `matches`.
assertion:
  any:
    - kind: test_command
    - {kind: command, regex: '^(test |(assert|refute|expect)[A-Za-z_]*( |$))'}
# A command that fails the script, or records a defect for it to report.
failure:
  any:
    - {kind: command, regex: '^((exit|return) ["$1-9]|false$|[a-z_]*(fail|die|fatal|abort|bail)[a-z_]*( |$)|(error|bad) )'}
    - {kind: variable_assignment, regex: '(?i)^[a-z_]*(fail|err|rc|defect)[a-z_]*\+?=[^0]'}
    - {kind: compound_statement, regex: '(?i-u)^\(\( *(fail|err)'}
test-run:
  kind: command
  regex: >-
    (?x)^([A-Z_]+=[^\ ]*\ +)* ((uv|poetry|pdm|hatch|pipenv)\ run\ |npx\ |bunx\ |(pnpm|bundle)\ exec\ |yarn\ |xvfb-run\ |timeout\ [^\ ]+\ )*
    ([^\ ]*/)? ( (python[0-9.]*\ -m\ |coverage\ run\ -m\ )?(pytest|py\.test|unittest|tox|nox|jest|vitest|mocha|ava|bats|rspec|ctest|phpunit|gotestsum)
    | (npm|pnpm|yarn|bun|make|just|task)(\ run)?\ (test|check|e2e|smoke|acceptance)[A-Za-z0-9:_-]* | npm\ t
    | (go|dotnet|deno|playwright|swift|mix|bazel)\ test | cargo\ (\+[^\ ]+\ )?(test|nextest\ run) | Invoke-Pester
    | (mvnw?|gradlew?)(\ (-[^x\ ][^\ ]*|clean))*\ ([A-Za-z:-]*:)?(test|verify|check|integrationTest) | node\ --test | cypress\ run | python[0-9.]*\ manage\.py\ test
    | (python[0-9.]*|node|tsx|(ba)?sh)\ ([^\ ]*[/._-])?(tests?|spec|smoke|e2e|acceptance)([/._-][^\ ]*)?\.(py|[cm]?[jt]s|sh)
    | run[_-]?tests?(\.py)? | ((ba)?sh\ )?[^\ ]*(tests?|smoke|e2e|acceptance)\.sh ) ([\ \n]|$)
  not: {regex: ' --(version|help|collect-only|co|list)( |$)'}
function: {kind: function_definition}
test-body: {kind: function_definition, has: {field: name, regex: '^(main$|test|step)'}}
loop:
  any: [{kind: for_statement}, {kind: c_style_for_statement}, {kind: while_statement}]
branch:
  any: [{kind: if_statement}, {kind: case_statement}, {kind: list}]
# A test or a branch that is not part of a longer condition.
whole-check:
  any:
    - matches: assertion
    - {kind: compound_statement, regex: '^\(\('}
    - {kind: pipeline, regex: grep}
    - matches: branch
  not:
    any:
      - inside: {any: [{kind: list}, {kind: negated_command}, {kind: while_statement}]}
      - inside: {any: [{kind: compound_statement}, {kind: subshell}], inside: {any: [{kind: list}, {kind: negated_command}]}}
      - follows: {regex: ^(if|elif)$}
skip: {kind: command, regex: '^(skip( |$)|exit (0|77)$)'}
# A command that ends the test without failing it.
gives-up:
  any: [{matches: skip}, {kind: command, regex: '^return 0$'}]
