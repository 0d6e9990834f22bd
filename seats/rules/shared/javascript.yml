# Utilities that any JavaScript or TypeScript rule, a project's included, can use with `matches`.
function:
  any: [{kind: arrow_function}, {kind: function_expression}, {kind: function_declaration}, {kind: method_definition}]
test:
  kind: call_expression
  all:
    - has: {field: function, regex: '(?s)^(it|test|specify|t\.test|Deno\.test)(\.(only|concurrent|serial))?(\.each[(`].*)?$'}
    - has: {field: arguments, has: {matches: function}}
test-or-step:
  any:
    - matches: test
    - kind: call_expression
      has: {field: function, regex: '^(step|runStep|scenario)$'}
      not: {inside: {matches: test, stopBy: end}}
helper:
  any:
    - kind: function_declaration
    - {kind: variable_declarator, has: {field: value, matches: function}}
helper-import:
  any: [{kind: import_statement}, {kind: variable_declarator}]
  regex: '["''][^"'']*(?i-u:helper|util|support|fixture|page|common|shared|setup|harness|\./[a-z_-]*(test|assert))[^"'']*["'']\)?;?$'
  has: {any: [{kind: string}, {kind: call_expression, regex: ^require}]}
assignment:
  any: [{kind: variable_declarator}, {kind: assignment_expression}]
# The whole of a chain such as `expect(a).to.be.true`.
assertion:
  any: [{kind: call_expression}, {kind: member_expression}]
  inside:
    any: [{kind: expression_statement}, {kind: await_expression}, {kind: return_statement}, {kind: arrow_function}]
  regex: >-
    (?x)^( ((chai|t)\.)?(expect(\.soft|\.poll)?\(|assert[A-Za-z.]*\()
    | t\.(ok|notOk|true|false|truthy|falsy|is|not|equal|notEqual|same|strictSame|deepEqual|strictEqual|match|throws|rejects|error)\(
    | [A-Za-z0-9_.]+\.should\. | cy\.(?s:.*)\.should\( )
# A call of a script's own assertion helper.
check-call: {kind: call_expression, regex: '^(ok|check|invariant)\(', inside: {kind: expression_statement}}
# A statement that fails the test, or records a defect for the script to report.
failure:
  any:
    - kind: throw_statement
    - kind: return_statement
      regex: '^return ([`"''][^`"'']|false;?$|1;?$|new [A-Za-z]*Error|([A-Za-z]+\.)?(fail|reject)|done\([^)]|\{ *(ok|pass|passed): false)'
      not: {regex: '(?i)^return .(ok|pass)'}
    - kind: expression_statement
      regex: >-
        (?x)^( ([A-Za-z]+\.)?(fail[A-Za-z]*|die|abort|fatal|reject)\( | done\([^)] | (process|Deno)\.exit(\([^0)]|Code\ =\ [^0])
        | (errors|failures|failed|defects|problems)(\.push\(|\+\+|\ \+=|\ =\ true) | (ok|passed|success)\ =\ false )
# Anything that suggests that the test can fail on purpose, or that not throwing is its point.
sign-of-a-check:
  any:
    - kind: throw_statement
    - any: [{kind: identifier}, {kind: property_identifier}]
      regex: '(?i)assert|expect|check($|[_0-9a-np-z])|verif|valid|ensure|compare|throw|reject|fail|should|must|snap|bench|match|skip|wait|^(get|find)(all)?by|^(t|done|cb|cy|parse|parseAsync|contains)$|test.|.test'
      not: {regex: ^t$, inside: {kind: formal_parameters, stopBy: {not: {kind: identifier}, regex: '^[^t]'}}}
    # A test's parameter is its means of failing, unless it is an unused `t` or one of Playwright's fixtures.
    - kind: formal_parameters
      not: {regex: '^\(([{}, \n]|t|page|request|context|browser|browserName|baseURL)*\)$'}
      inside: {inside: {inside: {matches: test}}}
    - any: [{kind: comment}, {kind: string_fragment}]
      regex: '(?i)(not?|n.t|never|without) ([a-z]+ )?(throw|crash|fail|error|exception|hang|block)|smoke|no-?op|@ts-expect|\btypes?\b'
# The name in a call such as `this.totals()`, which may be that of a helper that is defined elsewhere.
own-method:
  kind: property_identifier
  inside: {regex: '^(this|self)\.[A-Za-z0-9_]+$', inside: {kind: call_expression, field: function}}
# The function that a test runs. `_` is the call that is put around a hunk which starts inside a callback.
test-body:
  matches: function
  any:
    - inside: {kind: arguments, inside: {any: [{matches: test-or-step}, {regex: '^(_|test\.step)\('}]}}
    - {kind: function_declaration, has: {field: name, regex: '^(main$|test|step)'}}
loop:
  any: [{kind: for_statement}, {kind: for_in_statement}, {kind: while_statement}, {kind: do_statement}]
branch:
  any: [{kind: if_statement, not: {inside: {kind: else_clause}}}, {kind: switch_statement}]
skip:
  any: [{kind: expression_statement}, {kind: return_statement}]
  regex: '^(return )?((this|test|t|ctx|context|testInfo)\.(skip|fixme)|skip|pending)\('
# A call that skips the test on a condition.
assumption:
  kind: call_expression
  regex: '^(test|ctx|context|testInfo)\.(skip|fixme)\([^"''`)]'
# A statement that ends the test without failing it.
gives-up:
  any:
    - matches: skip
    - {kind: return_statement, regex: '^return( null| undefined| true| done\(\)| console\.(?s:.*))?;?$'}
    - {kind: expression_statement, regex: '^process\.exit\(0?\)'}
