id: focused-test
severity: P1
message: A focused test switches the other tests off
note: The runner runs only the focused tests and still reports success, so the rest can break unseen.
fix: Remove the focus. To run one test, pass its name to the runner.
variants:
  - language: javascript
    file_has: 'only|\bf(it|describe|test|context)\b'
    rule:
      any:
        - any: [{kind: member_expression}, {kind: subscript_expression}]
          regex: >-
            ^((Deno\.)?(it|test|describe|context|suite|specify|bench|Scenario|Feature|QUnit(\.module|\.test)?))(\s*\.\s*[a-zA-Z]+)*\s*(\??\.\s*only|\[.only.\])$
          inside:
            kind: call_expression
            stopBy: {not: {kind: member_expression}}
        - kind: identifier
          regex: ^f(it|describe|test|context)$
          inside:
            any:
              - kind: call_expression
                not: {inside: {kind: arguments}}
                all:
                  - has: {field: arguments, has: {nthChild: 1, any: [{kind: string}, {kind: template_string}]}}
                  - has: {field: arguments, has: {matches: function}}
              - {kind: member_expression, regex: \.each$}
        - kind: pair
          regex: ^only\s*:\s*true$
          inside:
            kind: object
            inside:
              kind: arguments
              inside: {kind: call_expression, has: {field: function, regex: '^(Deno\.|t\.)?(it|test|describe|suite)$'}}
    examples:
      match:
        - it.only('adds', () => { expect(add(1, 2)).toBe(3) })
        - describe.only('math', () => {})
        - test.describe.only('page', () => {})
        - test.describe.serial.only('page', () => {})
        - test.concurrent.only('adds', async () => { expect(a).toBe(1) })
        - test.only.each([1, 2])('adds %i', (n) => { expect(n).toBe(n + 0) })
        - it['only']('adds', () => { expect(a).toBe(1) })
        - fit('adds', () => { expect(a).toBe(1) })
        - fdescribe('math', function () {})
        - "test('adds', { only: true }, () => { assert.ok(a) })"
      no_match:
        - it('runs .only once', () => { expect(calls).toBe(1) })
        - const rows = query.only('id')
        - fit(model, data)
        - expect(fit('a label', () => 10)).toBe('a')
        - chart.fit('width', () => {})
        - "// it.only('adds', () => {})"
        - "select('a', { only: true })"
  - language: go
    tests_only: true
    file_has: '\bF[A-Z]\w+\(|\bFocus\b'
    rule:
      any: [{kind: identifier}, {kind: selector_expression}]
      regex: ^(ginkgo\.)?(F(It|Describe|DescribeTable|Context|When|Specify|Entry)|FocusConvey)$
      inside: {kind: call_expression, field: function}
    examples:
      match:
        - var _ = FDescribe("math", func() {})
      no_match:
        - var _ = Describe("math", func() {})
  - language: python
    file_has: mark\.only
    rule: {kind: decorator, regex: '^@(pytest\.)?mark\.only(\(\))?$'}
    examples:
      match:
        - "@pytest.mark.only\ndef test_a():\n    assert a"
      no_match:
        - "@pytest.mark.only_on_linux\ndef test_a():\n    assert a"
