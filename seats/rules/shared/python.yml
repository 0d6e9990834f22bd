# Utilities that any Python rule, a project's included, can use with `matches`.
function:
  any: [{kind: function_definition}, {kind: lambda}]
test:
  kind: function_definition
  has: {field: name, regex: '^test($|[_A-Z0-9])'}
  not:
    any:
      - has: {field: name, regex: ^test_func$} # a hook of Django's views
      - inside: {kind: function_definition, stopBy: end}
      - inside: {kind: class_definition, stopBy: end, not: {regex: '^class [^:]*([Tt]est|Case|Mixin|Suite)'}}
      - follows:
          kind: decorator
          stopBy: end
          regex: 'fixture|route|task|command|property|^@(app|router|bp)\.'
test-or-step: {matches: test}
helper:
  kind: function_definition
  not: {has: {field: name, regex: ^test_}}
helper-import:
  kind: import_from_statement
  has: {field: module_name, regex: '^\.+$|(^|[._])(tests?|testing|helpers?|conftest)|^(\.[a-z_.]*)?(utils?|common|base|support|shared)$'}
assignment: {kind: assignment}
assertion:
  any:
    - kind: assert_statement
    - kind: call
      has: {field: function, regex: '(^|\.)_?assert[A-Za-z0-9_]*$|(?s)^expect\(.*\)\.(not_)?to_[a-z_]+$|^assert_that\(|^self\.fail$'}
# A call of a script's own assertion helper.
check-call: {kind: call, regex: '^(check|expect|require|ensure|verify)\(', inside: {kind: expression_statement}}
# A statement that fails the test, or records a defect for the script to report.
failure:
  any:
    - kind: raise_statement
      not: {regex: Skip|Retry}
    - {kind: assert_statement, regex: '^assert (False|0)(,|$)'}
    - {kind: return_statement, regex: '^return (f?["''][^"'']|False$|1$)', not: {regex: '(?i)^return .(ok|pass)'}}
    - kind: expression_statement
      regex: >-
        (?x)^( ([a-z_]+\.)?(_?fail[a-z_]*|die|abort|fatal)\( | (sys\.|os\._)?exit\([^0)]
        | (self\.)?(errors|failures|failed|defects|problems)(\.append\(|\ \+=|\ =\ True) | (ok|passed|success)\ =\ False )
# Anything that suggests that the test can fail on purpose, or that not raising is its point.
sign-of-a-check:
  any:
    - kind: assert_statement
    - kind: raise_statement
    - kind: yield
    - kind: identifier
      regex: '(?i-u)assert|expect|check($|[_0-9a-np-z])|verif|valid|ensure|compare|raise|warns|fail|should|must|snapshot|bench|match|skip|wait|deprecated_call|filter_?warn|simplefilter|test$|^_test|^run_?test'
      not: {regex: ^test, inside: {kind: function_definition, field: name}}
    - any: [{kind: comment}, {kind: string_content}, {kind: identifier}]
      regex: '(?i)(not?|n.t|never|without)[ _]([a-z]+[ _])?(rais|throw|crash|fail|error|exception|hang|block|warn)|smoke|no[ _-]?op'
# The name in a call such as `self.totals()`, which may be that of an inherited helper.
own-method:
  kind: identifier
  inside: {kind: attribute, field: attribute, regex: '^(self|cls|super\(\))\.[A-Za-z0-9_]+$', inside: {kind: call, field: function}}
test-body:
  any: [{matches: test}, {kind: function_definition, has: {field: name, regex: '^(main$|step)'}}]
loop:
  any: [{kind: for_statement}, {kind: while_statement}]
branch:
  any: [{kind: if_statement}, {kind: match_statement}]
skip:
  any: [{kind: expression_statement}, {kind: raise_statement}, {kind: return_statement}]
  regex: '^(return |raise )?(pytest\.(skip|xfail)|self\.skipTest|(unittest\.)?SkipTest)\('
# A statement that ends the test without failing it.
gives-up:
  any:
    - matches: skip
    - {kind: return_statement, regex: '^return( None| True| 0)?$'}
    - {kind: expression_statement, regex: '^(sys\.)?exit\(0?\)'}
