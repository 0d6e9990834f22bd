id: always-true
severity: P2
message: The assertion is always true
note: No behaviour of the code under test can make it fail.
fix: Compare what the code gave with the value that it should give.
tests_only: true
variants:
  - language: python
    utils:
      constant:
        any:
          - kind: 'true'
          - {kind: integer, regex: '^[1-9]'}
          - {kind: string, has: {kind: string_content}}
          - {any: [{kind: tuple}, {kind: list}], has: {nthChild: 1, not: {kind: list_splat}}}
          - kind: lambda
          - kind: generator_expression
          - {kind: comparison_operator, regex: '^len\([^()]*\) (>= 0|> -1)$'}
          - {kind: comparison_operator, regex: '^(True (==|is) True|1 == 1)$'}
          - {kind: call, regex: '^isinstance\([^()]*, object\)$'}
      settled:
        any:
          - matches: constant
          - kind: boolean_operator
            all: [{has: {field: operator, regex: ^or$}}, {has: {matches: constant}}]
          - pattern: $A or not $A
          - pattern: $A is None or $A is not None
          - pattern: $A is not None or $A is None
      # No utility refers to itself: on deeply nested code that would overflow ast-grep's stack.
      truthy:
        any: [{matches: settled}, {kind: parenthesized_expression, has: {matches: settled}}]
    rule:
      any:
        - {kind: assert_statement, has: {nthChild: 1, matches: truthy}}
        - kind: call
          regex: '^self\.assertTrue\('
          has: {field: arguments, has: {nthChild: 1, matches: truthy}}
        - {kind: call, regex: '^self\.(assertFalse\(False|assertEqual\((True, True|1, 1))[,)]'}
        - kind: assert_statement
          regex: '^assert [A-Za-z_.]+\.(called_once|called_once_with|called_with|not_called)(\(|$)'
    examples:
      match:
        - assert True
        - assert (total() == 3, "wrong total")
        - assert total() == 3 or True
        - assert kind == "a" or "b"
        - assert len(rows) >= 0
        - assert row is None or row is not None
        - assert (row.ok for row in rows)
        - assert send.called_once_with(1)
        - self.assertTrue("total", total())
      no_match:
        - assert False
        - assert (total() == 3), "wrong total"
        - assert (a, b) == (1, 2)
        - assert (name or "a") == "a"
        - assert len(rows) > 0
        - assert all(row.ok for row in rows)
        - self.assertTrue(ok, "message")
  - language: javascript
    rule:
      any:
        - matches: assertion
          regex: >-
            (?x)^( expect\(true\)\.(toBe\(true\)|toEqual\(true\)|toBeTruthy\(\)|to\.be\.true|to\.equal\(true\))$
            | expect\(false\)\.(toBe\(false\)|toBeFalsy\(\))$ | expect\(1\)\.to(Be|Equal)\(1\)$
            | expect\([A-Za-z_.]+\.length\)\.toBeGreaterThanOrEqual\(0\)$
            | assert(\.ok)?\((true|1|[A-Za-z_.]+\.length\ >=\ 0)[,)]
            | (expect|assert|assert\.ok)\([^()]*\|\|\ true\) )
          # Where assertions are counted, this one proves that its line was reached.
          not: {inside: {kind: statement_block, stopBy: end, has: {regex: '^(assert\.expect|expect\.assertions|t\.plan)\('}}}
        # A matcher that is never called, or none at all.
        - kind: member_expression
          inside: {kind: expression_statement}
          regex: '(?s)^expect\(.*\.to[A-Z][A-Za-z]*$'
        - kind: call_expression
          inside: {kind: expression_statement}
          has: {field: function, regex: ^expect$}
    examples:
      match:
        - expect(true).toBe(true)
        - expect(rows.length).toBeGreaterThanOrEqual(0)
        - expect(visible || true).toBeTruthy()
        - expect(total() === 3);
        - expect(total()).toBeDefined;
        - assert.ok(true)
      no_match:
        - expect(true).toBe(false)
        - expect(ok).to.be.true
        - expect(rows.indexOf(a)).toBeGreaterThanOrEqual(0)
        - assert.ok(trueCount)
        - it('fires', () => { expect.assertions(1); bus.on('a', () => { expect(true).toBe(true) }) })
  - language: go
    rule:
      matches: assertion
      regex: '^(assert|require)\.(True\(t, (true|len\([^()]*\) >= 0)|False\(t, false|Equal\(t, (1, 1|true, true)|(Nil|NoError)\(t, nil|GreaterOrEqual\(t, len\([^()]*\), 0)[,)]'
    examples:
      match:
        - assert.True(t, true)
        - require.GreaterOrEqual(t, len(rows), 0)
      no_match:
        - assert.True(t, ok)
  - language: bash
    rule:
      kind: test_command
      regex: '^\[\[? +("?\$[{A-Za-z_}]+"?[!=]?=[^ ]+|true|1) +\]\]?$'
      not: {inside: {kind: while_statement}}
    examples:
      match:
        - '[ "$total"=3 ] || exit 1'
      no_match:
        - '[ "$total" = 3 ] || exit 1'
        - while [ 1 ]; do sleep 1; done
