id: test-returns-value
severity: P2
message: The test returns a value where only a throw counts as failure
note: The runner ignores what a test or step returns, so returning False or a description of the defect is a pass.
fix: Assert, or throw an error that describes the defect.
tests_only: true
variants:
  - language: python
    files: ['test*.py', '*_test.py', '*_tests.py'] # what a runner collects
    file_has: 'return '
    rule:
      kind: return_statement
      has:
        any:
          - kind: 'false'
          - kind: string
          - kind: comparison_operator
          - kind: boolean_operator
          - kind: not_operator
          - {kind: integer, regex: '^[1-9]'}
          - {kind: identifier, regex: '^(ok|passed|success|errors|failures|defects|problems)$'}
      inside: {matches: test, stopBy: {matches: function}}
    examples:
      match:
        - "def test_total():\n    return total() == 3"
        - "def test_total():\n    if total() != 3:\n        return f'total is {total()}'"
        - "def test_total():\n    if total() != 3:\n        return False"
      no_match:
        - "def test_total():\n    if slow:\n        return\n    assert total() == 3"
        - "def test_total():\n    def fake():\n        return 'a'\n    assert total(fake) == 3"
        - "@pytest.fixture\ndef test_name():\n    return 'a'"
  - language: javascript
    utils:
      verdict:
        any:
          - kind: 'false'
          - kind: string
          - kind: template_string
          - {kind: binary_expression, has: {field: operator, regex: '^([!=]==?|[<>]=?)$'}}
          - {kind: binary_expression, has: {field: left, kind: string}}
          - {kind: ternary_expression, has: {any: [{kind: string}, {kind: template_string}]}}
          - {kind: new_expression, regex: '^new [A-Za-z]*Error'}
      test-body:
        matches: function
        inside:
          kind: arguments
          inside:
            any:
              - matches: test
              # What a step returns can be used, but not when its call is a statement.
              - kind: call_expression
                has: {field: function, regex: '^([A-Za-z]+\.)?(step|runStep|scenario|Given|When|Then)$'}
                inside: {kind: expression_statement, stopBy: {not: {kind: await_expression}}}
    rule:
      any:
        - kind: return_statement
          has: {matches: verdict}
          not: {regex: '^return .(pending|skipped).;?$'}
          inside: {matches: test-body, stopBy: {matches: function}}
        - {matches: verdict, inside: {matches: test-body, field: body}}
    examples:
      match:
        - it('adds', () => { return add(1, 2) === 3 })
        - it('adds', () => add(1, 2) === 3)
        - "await step('orders', async () => { if (!rows.length) return 'no orders are listed' })"
        - "await test.step('orders', async () => { return ok ? null : `bad ${rows}` })"
      no_match:
        - it('loads', () => { return load().then((row) => { expect(row).toBe(1) }) })
        - it('maps', () => { expect(rows.map(() => { return 'a' })).toEqual(['a']) })
        - "const name = await test.step('name', async () => { return 'a' })"
