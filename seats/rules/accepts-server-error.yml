id: accepts-server-error
severity: P1
message: The check accepts both a success and a server error
note: It passes whether the request worked or the server crashed, so it proves nothing about either.
fix: >-
  Assert the one status that this case must give. If the error is expected when a dependency is down, test
  that as a case of its own.
tests_only: true
file_has: '5\d\d|600|499|5[*?.)\[\]\\]|/ ?100|(?i:server_?error|internal_?error|unavailable|gateway|not_?implemented)'
check: accepts-server-error
# A loop that sleeps and then leaves is waiting for a service to come up, and may tolerate errors until it does.
variants:
  - language: python
    rule:
      any:
        - matches: assertion
        - {kind: call, regex: '^(check|expect|require|ensure|verify)\(', inside: {kind: expression_statement}}
        - any: [{kind: if_statement}, {kind: match_statement}]
          not: {inside: {any: [{kind: for_statement}, {kind: while_statement}], regex: &polls '(?s)(?i-u:sleep|delay|setTimeout).*(break|return)|(break|return).*(?i-u:sleep|delay|setTimeout)', stopBy: end}}
    examples:
      match:
        - assert response.status_code in (200, 503)
        - assert response.status_code in [200, 404, 500], response.text
        - assert r.status in {202, 500}
        - assert s in (200, 500)
        - assert submit(job) in (202, 503)
        - assert status == 202 or status == 500
        - assert 202 == status or 500 == status
        - assert not (status != 202 and status != 500)
        - assert not status not in (200, 500)
        - assert r.status_code in (200, 500) and r.json()
        - assert r.status_code == 200 or r.status_code >= 500
        - assert r.ok or r.status_code == 503
        - assert r.status_code < 600
        - assert r.status_code <= 500
        - assert 200 <= r.status_code < 600
        - assert r.status_code in range(200, 600)
        - assert r.status_code // 100 in (2, 5)
        - assert str(r.status_code) in ("200", "503")
        - assert r.status_code in frozenset({200, 502})
        - assert any(r.status_code == code for code in (200, 500))
        - assert all(r.status_code in (200, 503) for r in responses)
        - assert set(codes) <= {200, 503}
        - assert account_status in (200, 500)
        - assert_that(r.status_code).is_in(200, 500)
        - "class TestA:\n    FINE = (200, 500)\n    def test_a(self):\n        assert status in self.FINE"
        - assert re.match(r"^(200|503)$", str(status))
        - assert x in (HTTPStatus.OK, HTTPStatus.INTERNAL_SERVER_ERROR)
        - assert r.status_code in (status.HTTP_200_OK, status.HTTP_503_SERVICE_UNAVAILABLE)
        - assert r.status_code in (requests.codes.ok, requests.codes.bad_gateway)
        - "ALLOWED = (200, 503)\ndef test_a():\n    assert get().status_code in ALLOWED"
        - "fine = status in (200, 500)\nassert fine"
        - "assert r.status_code in (\n    200,  # up\n    503,  # down\n)"
        - self.assertIn(response.status_code, [200, 500])
        - self.assertTrue(status == 200 or status == 500, "bad")
        - self.assertFalse(status != 200 and status != 500)
        - self.assertLess(response.status_code, 600)
        - self.assertEqual(status in (200, 500), True)
        - check("submitted", status in (202, 500))
        - "if status != 202 and status != 500:\n    raise AssertionError(status)"
        - "if r.status_code not in (200, 503):\n    pytest.fail('down')"
        - "if status not in (200, 503):\n    print(status)\n    sys.exit(1)"
        - "def step():\n    if status != 202 and status != 500:\n        return f'got {status}'"
        - "if status == 200:\n    pass\nelif status == 500:\n    pass\nelse:\n    self.fail()"
        - "def step():\n    if status in (200, 500):\n        return\n    raise Bad(status)"
        - "match status:\n    case 200 | 500:\n        pass\n    case _:\n        pytest.fail('bad')"
        - {path: scripts/smoke.py, code: "assert status in (200, 503)"}
        - {path: acceptance/orders.py, code: "assert status in (200, 503)"}
        - {before: "assert status in (\n    200,\n)", code: "assert status in (\n    200,\n    500,\n)"}
      no_match:
        - assert response.status_code == 500
        - assert address.zip_code in (200, 500)
        - assert response.status_code in (200, 201)
        - assert response.status_code in (500, 503)
        - assert response.status_code not in (200, 500)
        - assert response.status_code != 500
        - assert response.status_code < 500
        - assert 500 <= response.status_code < 600
        - assert first.status == 200 and second.status == 500
        - assert first.status == 200 or second.status == 500
        - assert statuses == [200, 500]
        - assert len(rows) in (200, 500)
        - assert page.limit in (200, 500)
        - assert elapsed < 600
        - assert status_latency < 600
        - assert x in (100, 200, 500)
        - assert set(codes) == {200, 503}
        - "assert status >= 500\nassert status < 600"
        - self.assertNotIn(status, (200, 500))
        - "if status in (200, 500):\n    log(status)"
        - "if status in (500, 503):\n    raise Down()"
        - "if 400 <= status < 500:\n    raise Refused()"
        - "while True:\n    if status not in (200, 503):\n        raise Bad()\n    if status == 200:\n        break\n    time.sleep(1)"
        - {path: app/client.py, code: "if status not in (200, 503):\n    raise Error(status)"}
  - language: javascript
    rule:
      any:
        - matches: assertion
        - {kind: call_expression, regex: '^(ok|check|invariant)\(', inside: {kind: expression_statement}}
        - any: [{kind: if_statement, not: {inside: {kind: else_clause}}}, {kind: switch_statement}]
          not: {inside: {any: [{kind: for_statement}, {kind: while_statement}, {kind: do_statement}], regex: *polls, stopBy: end}}
    examples:
      match:
        - expect([200, 500]).toContain(res.status)
        - expect([200, 503], 'health').toContain(response.status())
        - expect([200, 500].includes(res.statusCode)).toBe(true)
        - expect(status === 200 || status === 500).toBeTruthy()
        - expect(status !== 200 && status !== 500).toBe(false)
        - expect(status !== 200 && status !== 500).not.toBeTruthy()
        - expect(new Set([202, 500]).has(status)).toEqual(true)
        - expect(res.status).toBeOneOf([200, 500])
        - expect(res.status).to.be.oneOf([200, 500])
        - expect([200, 500]).to.include(res.status)
        - expect(status == 200 || status == 500).to.be.true
        - expect(res.status).to.satisfy((s) => s === 200 || s === 500)
        - expect(responses.every((r) => [200, 503].includes(r.status))).toBe(true)
        - expect(res.status).toEqual(expect.toBeOneOf([200, 500]))
        - expect([200, 500]).toEqual(expect.arrayContaining([res.status]))
        - cy.request('/').its('status').should('be.oneOf', [200, 500])
        - res.status.should.be.oneOf([200, 503])
        - expect(res.status).to.be.within(200, 599)
        - expect(res.status).toBeLessThan(600)
        - expect(res.status).to.be.below(600)
        - "expect(res.status).toBeGreaterThanOrEqual(200)\nexpect(res.status).toBeLessThan(600)"
        - expect(String(res.status)).toMatch(/^(200|503)$/)
        - expect([StatusCodes.OK, StatusCodes.SERVICE_UNAVAILABLE]).toContain(got)
        - expect([HttpStatus.CREATED, HttpStatus.INTERNAL_SERVER_ERROR]).toContain(res.status)
        - "const fine = [200, 500];\nexpect(fine).toContain(res.status);"
        - assert(res.status === 200 || res.status === 500)
        - assert.ok([200, 500].includes(res.status), 'status')
        - assert.ok([200, 500].indexOf(res.status) !== -1)
        - assert.ok([200, 500].some((c) => c === res.status))
        - assert.ok(res.ok || res.status === 503)
        - assert.strictEqual([200, 500].includes(status), true)
        - assert.oneOf(status, [200, 500])
        - assert.include([200, 500], status)
        - t.true([200, 500].includes(status))
        - if (status != 202 && status != 500) throw new Error('bad')
        - if (![200, 500].includes(res.status)) { console.error(res); process.exit(1) }
        - if (!(status === 200 || status === 500)) fail('bad')
        - "function step() { if (r.status !== 202 && r.status !== 500) return `got ${r.status}` }"
        - "switch (status) { case 200: case 500: break; default: throw new Error('bad') }"
        - {path: e2e/health.spec.ts, code: "await expect([200, 503] as const).toContain(res!.status() as number)"}
      no_match:
        - expect(res.status).toBe(500)
        - expect([200, 500]).not.toContain(res.status)
        - expect(statuses).toEqual([200, 500])
        - expect(res.status).toBeLessThan(500)
        - expect(res.status).not.toBe(500)
        - "expect(res.status).toBeGreaterThanOrEqual(400)\nexpect(res.status).toBeLessThan(600)"
        - expect([200, 500]).toContain(style.fontWeight)
        - expect(duration).toBeLessThan(600)
        - if (status === 200 || status === 500) count++
        - if (status >= 500) throw new Error('down')
        - {path: src/retry.js, code: "if (status !== 200 && status !== 503) throw new Error('fatal')"}
  - language: go
    rule:
      any:
        - matches: assertion
        - any: [{kind: if_statement, not: {inside: {kind: if_statement}}}, {kind: expression_switch_statement}]
          not: {inside: {kind: for_statement, regex: *polls, stopBy: end}}
    examples:
      match:
        - if status != 202 && status != 500 { t.Fatalf("got %d", status) }
        - if got := w.Code; got != http.StatusOK && got != http.StatusInternalServerError { t.Error(got) }
        - if err != nil || (resp.StatusCode != 200 && resp.StatusCode != 503) { t.Fail() }
        - if !(w.Code == 200 || w.Code == 500) { t.Errorf("bad") }
        - if !slices.Contains([]int{200, 500}, w.Code) { t.Fatal("bad") }
        - if resp.StatusCode < 200 || resp.StatusCode >= 600 { t.Fatal("bad") }
        - if status != 202 && status != 500 { return fmt.Errorf("got %d", status) }
        - assert.Contains(t, []int{http.StatusOK, http.StatusServiceUnavailable}, w.Code)
        - require.Truef(t, w.Code == 200 || w.Code == 500, "got %d", w.Code)
        - assert.False(t, w.Code != 200 && w.Code != 500)
        - Expect(resp.StatusCode).To(BeElementOf(200, 500))
        - assert.Less(t, resp.StatusCode, 600)
        - s.Require().Contains([]int{200, 502}, resp.StatusCode)
        - "switch w.Code {\ncase 200, 500:\ndefault:\n\tt.Fatal(w.Code)\n}"
      no_match:
        - if w.Code != http.StatusInternalServerError { t.Fatal(w.Code) }
        - if w.Code != 200 && w.Code != 204 { t.Fatal(w.Code) }
        - if w.Code == 200 || w.Code == 500 { t.Fatal(w.Code) }
        - assert.NotContains(t, []int{200, 500}, w.Code)
        - assert.Equal(t, []int{500, 200}, codes)
        - {path: client.go, code: "if status != 200 && status != 503 { return errors.New(\"fatal\") }"}
  - language: bash
    rule:
      any:
        - matches: assertion
        - {kind: compound_statement, regex: '^\(\('}
        - {kind: pipeline, regex: grep}
        - kind: list
        - kind: if_statement
        - kind: case_statement
      not:
        any:
          - inside: {any: [{kind: list}, {kind: negated_command}, {kind: while_statement}]}
          - inside: {any: [{kind: compound_statement}, {kind: subshell}], inside: {any: [{kind: list}, {kind: negated_command}]}}
          - follows: {regex: ^(if|elif)$}
          - inside: {any: [{kind: for_statement}, {kind: c_style_for_statement}, {kind: while_statement}], regex: *polls, stopBy: end}
    examples:
      match:
        - if [ "$status" != 202 ] && [ "$status" != 500 ]; then echo bad; exit 1; fi
        - if [ "$code" -ne 200 -a "$code" -ne 503 ]; then exit 1; fi
        - if [[ $code != "200" && ${code} != "500" ]]; then fail "bad"; fi
        - if [[ $code == 200 || $code == 5* ]]; then echo ok; else exit 1; fi
        - if ! [[ $code =~ ^(200|503)$ ]]; then exit 1; fi
        - '[[ $code =~ ^(2|5)[0-9][0-9]$ ]] || exit 1'
        - if [ $code != 200 ] && [ $code != 500 ]; then ((failures++)); fi
        - if (( status != 200 && status != 500 )); then exit 1; fi
        - '[ "$code" = 200 ] || [ "$code" = 500 ] || { echo bad >&2; exit 1; }'
        - '[ "$code" = 200 ] || [ "$code" = 500 ]'
        - '[[ $code == @(200|503) ]] || die bad'
        - '[[ $code != 200 && $code != 500 ]] && exit 1'
        - '[[ $code == 200 || $code == 500 ]] && echo ok || exit 1'
        - test "$code" = 200 -o "$code" = 502
        - '[ "$http_code" -lt 600 ] || exit 1'
        - echo "$code" | grep -qE '^(200|503)$' || exit 1
        - case "$code" in 200|503) ;; *) exit 1 ;; esac
        - "case $code in\n  2??) echo up ;;\n  5??) echo down ;;\n  *) fail \"$code\" ;;\nesac"
        - path: .github/workflows/ci.yml
          code: "steps:\n  - run: |\n      code=$(probe)\n      [[ $code == 200 || $code == 503 ]] || exit 1"
      no_match:
        - '[ "$code" = 200 ] || exit 1'
        - for i in 1 2; do case "$code" in 200) exit 0;; 503) sleep 1;; *) exit 1;; esac; done; exit 1
        - if [ "$code" = 200 ] || [ "$code" = 500 ]; then echo seen; fi
        - '[[ $code == 200 || $code == 500 ]] && echo seen'
        - case "$code" in 200) ;; 500|503) exit 1 ;; esac
        - '[ "$seconds" -lt 600 ] || exit 1'
        - until [[ $code == 200 || $code == 503 ]]; do sleep 1; done
        - {path: deploy.sh, code: 'case "$code" in 200|503) ;; *) exit 1 ;; esac'}
