id: swallowed-assertion
severity: P1
message: The assertion's failure is caught and dropped
note: When the assertion fails, the handler around it carries on, so the test passes either way.
fix: Move the assertion out of the handler's reach, catch only the error that is expected, or throw it again.
tests_only: true
# A handler swallows when it does nothing but log, skip or leave. One that keeps the error or sets a flag may
# report it later, and a loop that leaves on success is a retry.
variants:
  - language: python
    file_has: 'except|suppress|finally'
    utils:
      catches-assertions:
        kind: except_clause
        regex: '^except\*?( *:|[^:]*[ (,.](AssertionError|Exception|BaseException|failureException)[ ,):])'
      harmless:
        any:
          - kind: comment
          - kind: pass_statement
          - kind: continue_statement
          - kind: break_statement
          - {kind: return_statement, regex: '^return( None| True)?$'}
          - {kind: return_statement, inside: {matches: test, stopBy: {matches: function}}}
          - kind: expression_statement
            regex: '^(\.\.\.|["'']|(p?print|(self\.)?_?(?i-u:log|logger|logging)(\.[a-z]+)?|warnings\.warn|traceback\.print_exc|sys\.std[a-z]+\.write|pytest\.(skip|xfail)|self\.skipTest)\()'
      swallowing-try:
        kind: try_statement
        any:
          - has:
              matches: catches-assertions
              has: {kind: block, not: {has: {regex: '^[a-zA-Z_(\[]', not: {matches: harmless}}}}
              not: {follows: {matches: catches-assertions, stopBy: end}}
          - has: {kind: finally_clause, has: {kind: block, has: {kind: return_statement}}}
        not:
          any:
            - has: {kind: else_clause, has: {stopBy: end, any: [{matches: failure}, {matches: assertion}, {kind: break_statement}, {kind: return_statement}]}}
            - has: {field: body, has: {any: [{kind: break_statement}, {kind: return_statement}]}}
              inside: {any: [{kind: for_statement}, {kind: while_statement}], stopBy: {matches: function}}
            - all: [{precedes: {matches: failure}}, {has: {kind: except_clause, has: {kind: block, has: {kind: return_statement}}}}]
    rule:
      any:
        - matches: assertion
        - {kind: raise_statement, regex: ^raise AssertionError, inside: {inside: {kind: if_statement}}}
      inside:
        kind: block
        stopBy: {matches: function}
        any:
          - {nthChild: {position: 1, ofRule: {kind: block}}, inside: {matches: swallowing-try}}
          - inside:
              kind: with_statement
              has: {kind: with_clause, regex: 'suppress\(([^)]*[ ,])?(AssertionError|Exception|BaseException)[,)]'}
              not:
                has: {field: body, has: {any: [{kind: break_statement}, {kind: return_statement}]}}
                inside: {any: [{kind: for_statement}, {kind: while_statement}], stopBy: {matches: function}}
    examples:
      match:
        - "try:\n    assert total() == 3\nexcept AssertionError:\n    pass"
        - "try:\n    assert total() == 3\nexcept:\n    ..."
        - "try:\n    self.assertEqual(total(), 3)\nexcept Exception as error:\n    # flaky\n    print(error)"
        - "try:\n    mock.assert_called_once()\nexcept (KeyError, AssertionError):\n    logger.warning('no call')"
        - "try:\n    expect(page).to_have_title('a')\nexcept Exception:\n    pytest.skip('flaky')"
        - "for row in rows:\n    try:\n        if row:\n            assert row.ok\n    except BaseException:\n        continue"
        - "try:\n    parse('')\n    assert False, 'should raise'\nexcept Exception:\n    pass"
        - "def test_a():\n    try:\n        assert a\n    finally:\n        return"
        - "def test_a():\n    try:\n        assert a\n    except Exception as error:\n        print(error)\n        return False"
        - "try:\n    if total() != 3:\n        raise AssertionError('total')\nexcept Exception:\n    pass"
        - "with contextlib.suppress(AssertionError):\n    assert total() == 3"
        - before: "try:\n    assert total() == 3\nexcept KeyError:\n    pass"
          code: "try:\n    assert total() == 3\nexcept Exception:\n    pass"
      no_match:
        - "try:\n    assert total() == 3\nexcept KeyError:\n    pass"
        - "try:\n    assert total() == 3\nexcept HTTPException:\n    pass"
        - "try:\n    assert total() == 3\nexcept AssertionError:\n    dump()\n    raise"
        - "try:\n    assert a\nexcept AssertionError:\n    raise\nexcept Exception:\n    pass"
        - "try:\n    assert a\nexcept Exception as error:\n    errors.append(error)"
        - "try:\n    assert a\nexcept Exception as error:\n    pytest.fail(str(error))"
        - "try:\n    assert_valid(bad)\nexcept AssertionError:\n    pass\nelse:\n    pytest.fail('accepted')"
        - "try:\n    close()\nexcept Exception:\n    pass\nfinally:\n    assert closed"
        - "for _ in range(5):\n    try:\n        assert ready()\n        break\n    except AssertionError:\n        continue"
        - "def is_ready():\n    try:\n        assert a\n    except Exception:\n        return False"
        - "while time() < end:\n    with suppress(AssertionError):\n        assert ready()\n        break"
        - "with suppress(OSError):\n    assert read()"
  - language: javascript
    file_has: 'catch|finally'
    utils:
      harmless:
        any:
          - kind: comment
          - kind: empty_statement
          - kind: continue_statement
          - kind: break_statement
          - {kind: return_statement, regex: '^return( null| undefined| true)?;?$'}
          - any: [{kind: expression_statement}, {kind: call_expression}]
            regex: '^((console|log|logger)\.[a-z]+\(|(log|debug|done)\(\)|void |(test|this|t|ctx)\.skip\()'
      idle-block:
        kind: statement_block
        not: {has: {regex: '^[^{}]', not: {matches: harmless}}}
      swallowing-try:
        kind: try_statement
        any:
          - has: {kind: catch_clause, has: {matches: idle-block}}
          - has: {kind: finally_clause, has: {has: {kind: return_statement}}}
        not:
          any:
            - has: {field: body, has: {any: [{kind: break_statement}, {kind: return_statement}]}}
              inside: {any: [{kind: for_statement}, {kind: while_statement}, {kind: do_statement}], stopBy: {matches: function}}
            - all: [{precedes: {matches: failure}}, {has: {kind: catch_clause, regex: return}}]
      swallowing-catch:
        kind: call_expression
        all:
          - has: {field: function, has: {field: property, regex: ^catch$}}
          - has:
              field: arguments
              has:
                any:
                  - regex: ^(console\.[a-z]+|(_\.)?noop)$
                  - matches: function
                    has: {field: body, any: [{matches: idle-block}, {matches: harmless}, {regex: ^(null|undefined)$}]}
      # A callback that runs before the `try` ends, or whose promise is awaited in it.
      inline-callback:
        inside: {kind: arguments, inside: {has: {field: function, regex: '(?s)(\.(forEach|map|then)|^waitFor)$'}}}
    rule:
      matches: assertion
      # These record a failure without throwing.
      not: {regex: '^(t\.|expect\.soft)'}
      any:
        - matches: swallowing-catch
        - inside:
            stopBy: {matches: function, not: {matches: inline-callback}}
            any:
              - {kind: statement_block, inside: {matches: swallowing-try}}
              - {kind: member_expression, inside: {matches: swallowing-catch}}
    examples:
      match:
        - try { expect(total()).toBe(3) } catch (e) {}
        - try { assert.equal(total(), 3) } catch { /* flaky */ }
        - try { await expect(page).toHaveTitle('a') } catch (e) { console.warn(e); }
        - try { rows.forEach((row) => { expect(row.ok).to.be.true }) } catch (e) { return }
        - try { parse(''); assert.fail('should throw') } catch (e) {}
        - await expect(page.locator('a')).toBeVisible().catch(() => {})
        - load().then((row) => { expect(row.ok).toBe(true) }).catch(console.error)
        - load().then((row) => expect(row.ok).toBe(true)).catch((e) => console.log(e))
        - before: "expect(a).toBe(1)"
          code: "try {\nexpect(a).toBe(1)\n} catch {}"
      no_match:
        - try { expect(total()).toBe(3) } catch (e) { dump(); throw e }
        - try { expect(total()).toBe(3); done() } catch (e) { done(e) }
        - try { expect(total()).toBe(3) } finally { close() }
        - try { parse('') } catch (e) { expect(e.message).toBe('empty') }
        - try { parse(''); t.ok(false) } catch (e) {}
        - try { app.on('x', () => { expect(a).toBe(1) }) } catch (e) {}
        - load().then((row) => { expect(row.ok).toBe(true) }).catch(done)
        - load().catch(() => {}).then(() => { expect(a).toBe(1) })
        - while (tries--) { try { expect(ready()).toBe(true); break } catch (e) {} }
  - language: go
    file_has: 'recover\(|testing\.T(\{\}|\))'
    # `recover` does not stop t.Fatal, so only a check that panics can be swallowed by it.
    rule:
      any:
        - matches: assertion
          regex: '^[A-Za-z.]+\((&testing\.T\{\}|new\(testing\.T\)),'
        - kind: call_expression
          regex: ^panic\(
          inside:
            kind: if_statement
            stopBy: {matches: function}
            inside: {inside: {inside: {matches: test}}}
            follows:
              kind: defer_statement
              stopBy: end
              regex: 'recover\(\)'
              not: {regex: 'panic\(|t\.(Error|Fatal|Fail)|assert\.|require\.'}
    examples:
      match:
        - assert.Equal(&testing.T{}, 3, total())
        - "func TestA(t *testing.T) {\n\tdefer func() { recover() }()\n\tif total() != 3 {\n\t\tpanic(\"bad\")\n\t}\n}"
      no_match:
        - assert.Equal(t, 3, total())
        - "func TestA(t *testing.T) {\n\tdefer func() { recover() }()\n\tparse(\"\")\n\tt.Fatal(\"no panic\")\n}"
  - language: bash
    file_has: '\|\|'
    rule:
      kind: list
      regex: '\|\|[ \n\\]*(true|:)$'
      has: {nthChild: 1, any: [{matches: assertion}, {kind: redirected_statement, has: {matches: assertion}}]}
      # A test that is only there for its side effect asserts nothing.
      not: {regex: '=~|:='}
    examples:
      match:
        - '[ "$total" = 3 ] || true'
        - 'assert_equal "$total" 3 || :'
        - test -f out.txt 2>/dev/null || true
      no_match:
        - '[ "$total" = 3 ] || exit 1'
        - '[ -f out.txt ] && rm out.txt || true'
        - rm out.txt || true
