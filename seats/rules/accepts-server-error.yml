id: accepts-server-error
severity: P1
message: The check accepts both a success and a server error
note: It passes whether the request worked or the server crashed, so it proves nothing about either.
fix: >-
  Assert the one status that this case must give. If the error is expected when a dependency is down, test
  that as a case of its own.
tests_only: true
# For speed: a file is parsed for this rule only if it spells a server error.
file_has: >-
  (?x) 5(?<!\d5)(?:\d\d(?!\d)|[*?.)\[\]\\"']|xx) | 600(?!\d) | 499 | /\ ?100
  | (?:erver|nternal)_?[eE]rror | navailable | ateway | ot_?[iI]mplemented | _ERROR | UNAVAILABLE | GATEWAY | IMPLEMENTED
check: accepts-server-error
# A loop that sleeps and then leaves is waiting for a service to come up, and may tolerate errors until it does.
variants:
  - language: python
    rule:
      any:
        - matches: assertion
        - matches: check-call
        - &branch
          matches: branch
          not: {inside: &polling {matches: loop, regex: '(?s)(?i-u:sleep|delay|setTimeout).*(break|return)|(break|return).*(?i-u:sleep|delay|setTimeout)', stopBy: end}}
    examples:
      match:
        - assert response.status_code in (200, 503)
        - assert response.status_code in [200, 404, 500], response.text
        - assert r.status in {202, 500}
        - assert r.status in(202,500)
        - assert str(r.status).startswith("2") or str(r.status).startswith("5")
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
        - assert statuses in ([200, 500], [500, 200])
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
        - matches: check-call
        - *branch
    examples:
      match:
        - expect([200, 500]).toContain(res.status)
        - "expect([200, 500]).toContain((await fetch('http://a/', { method: 'POST' })).status)"
        - "expect([\n  200, // it's up\n  503,\n])\n  .toContain(res?.status)"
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
        - expect(statuses).toEqual(expect.arrayContaining([200, 500]))
        - expect(res.status).to.be.at.least(500).and.below(600)
        - expect(res.status).toBeLessThan(500)
        - expect(res.status).not.toBe(500)
        - "expect(res.status).toBeGreaterThanOrEqual(400)\nexpect(res.status).toBeLessThan(600)"
        - expect([200, 500]).toContain(style.fontWeight)
        - expect(duration).toBeLessThan(600)
        - if (status === 200 || status === 500) count++
        - if (status >= 500) throw new Error('down')
        - {path: src/retry.js, code: "if (status !== 200 && status !== 503) throw new Error('fatal')"}
  - language: go
    rule: {any: [{matches: assertion}, *branch]}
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
    rule: {matches: whole-check, not: {inside: *polling}}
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
  - language: csharp
    rule: {any: [{matches: assertion}, *branch]}
    examples:
      match:
        - Assert.True(response.StatusCode == HttpStatusCode.Accepted || response.StatusCode == HttpStatusCode.InternalServerError);
        - Assert.True(status == 202 || status == 500, $"got {status}");
        - Assert.True((int)response.StatusCode is 202 or 500);
        - Assert.True(response.StatusCode is HttpStatusCode.OK or HttpStatusCode.ServiceUnavailable, "health");
        - Assert.True(response.StatusCode is System.Net.HttpStatusCode.OK or System.Net.HttpStatusCode.BadGateway);
        - Assert.True((int)response.StatusCode is >= 200 and < 600);
        - "Assert.True(response is { StatusCode: HttpStatusCode.OK or HttpStatusCode.BadGateway });"
        - Assert.True(response.IsSuccessStatusCode || response.StatusCode == HttpStatusCode.InternalServerError);
        - Assert.True(response.IsSuccessStatusCode || (int)response.StatusCode >= 500);
        - Assert.True((int)response.StatusCode < 600);
        - Assert.True(result?.StatusCode == StatusCodes.Status200OK || result!.StatusCode == StatusCodes.Status500InternalServerError);
        - Assert.True(new[] { 200, 500 }.Contains((int)response.StatusCode));
        - Assert.True(new List<int> { 200, 500 }.Any(code => code == status));
        - Assert.False(status != 202 && status != 500);
        - Assert.Contains(response.StatusCode, new[] { HttpStatusCode.Accepted, HttpStatusCode.InternalServerError });
        - Assert.Contains((int)response.StatusCode, new int[] { 202, 500 });
        - Assert.Contains(status, new HashSet<int>() { 202, 500 });
        - Assert.Contains<int>(status, [202, 500]);
        - Assert.InRange((int)response.StatusCode, 200, 599);
        - "HttpStatusCode[] ok = [HttpStatusCode.OK, HttpStatusCode.BadGateway];\nok.Should().Contain(response.StatusCode);"
        - 'Assert.True(condition: status == 202 || status == 500);'
        - Assert.True(status switch { 202 or 500 => true, _ => false });
        - Assert.That(status, Is.EqualTo(202) | Is.EqualTo(500));
        - "var allowed = new[] { HttpStatusCode.OK, HttpStatusCode.BadGateway };\nAssert.Contains(response.StatusCode, allowed);"
        - "class A {\n  static readonly int[] Fine = { 200, 503 };\n  [Fact] void B() => Assert.Contains(status, Fine);\n}"
        - "var ok = status == 202 ||\n  status == 500; // the queue may be down\nAssert.True(ok);"
        - Assert.That(response.StatusCode, Is.EqualTo(HttpStatusCode.OK).Or.EqualTo(HttpStatusCode.InternalServerError));
        - Assert.That((int)response.StatusCode, Is.AnyOf(202, 500), "submitted");
        - Assert.That(status, Is.InRange(200, 599));
        - Assert.That(status, Is.LessThan(600));
        - Assert.That(status == 202 || status == 500);
        - Assert.That(status == 202 || status == 500, Is.True);
        - Assert.That(new[] { 202, 500 }, Does.Contain(status));
        - Assert.That(new[] { 202, 500 }, Has.Member(status));
        - ClassicAssert.IsTrue(status == 202 || status == 500);
        - Assert.IsTrue(response.StatusCode.Equals(HttpStatusCode.OK) || response.StatusCode.Equals(HttpStatusCode.BadGateway));
        - CollectionAssert.Contains(new[] { 202, 500 }, (int)response.StatusCode);
        - response.StatusCode.Should().BeOneOf(HttpStatusCode.Accepted, HttpStatusCode.InternalServerError);
        - "response.StatusCode\n  .Should()\n  .BeOneOf([HttpStatusCode.OK, HttpStatusCode.BadGateway], \"it may be down\");"
        - ((int)response.StatusCode).Should().BeOneOf(202, 500);
        - ((int)response.StatusCode).Should().BeLessThan(600);
        - status.Should().BeGreaterThanOrEqualTo(200).And.BeLessThan(600);
        - status.Should().BeInRange(200, 599);
        - response.StatusCode.Should().Match(s => s == HttpStatusCode.OK || s == HttpStatusCode.InternalServerError);
        - (status == 202 || status == 500).Should().BeTrue();
        - new[] { 202, 500 }.Should().Contain(status);
        - responses.Should().OnlyContain(r => r.StatusCode == HttpStatusCode.OK || r.StatusCode == HttpStatusCode.BadGateway);
        - response.StatusCode.ShouldBeOneOf(HttpStatusCode.OK, HttpStatusCode.GatewayTimeout);
        - if (status != 202 && status != 500) Assert.Fail("bad");
        - if (response.StatusCode is not (HttpStatusCode.OK or HttpStatusCode.BadGateway)) { throw new Exception("bad"); }
        - "switch (status) { case 200: case 500: break; default: Assert.Fail(); break; }"
      no_match:
        - Assert.Equal(HttpStatusCode.InternalServerError, response.StatusCode);
        - Assert.NotEqual(HttpStatusCode.InternalServerError, response.StatusCode);
        - Assert.True(response.StatusCode is HttpStatusCode.OK or HttpStatusCode.Accepted); // not 500
        - Assert.True(response.StatusCode is HttpStatusCode.BadGateway or HttpStatusCode.ServiceUnavailable);
        - Assert.True(response.StatusCode is not HttpStatusCode.InternalServerError);
        - Assert.True((int)response.StatusCode is >= 500 and < 600);
        - Assert.True((int)response.StatusCode < 500);
        - Assert.False(status == 200 || status == 500);
        - Assert.DoesNotContain(status, new[] { 200, 500 });
        - Assert.Equal(new[] { 500, 200 }, statuses);
        - "var statuses = new[] { 200, 503 };\nAssert.Contains(503, statuses);"
        - Assert.InRange(watch.ElapsedMilliseconds, 200, 600);
        - Assert.InRange((int)response.StatusCode, 500, 599);
        - Assert.That(status, Is.Not.AnyOf(200, 500));
        - Assert.That(status, Is.GreaterThanOrEqualTo(500).And.LessThan(600));
        - Assert.IsGreaterThanOrEqualTo(500, status);
        - statuses.Should().Contain(new[] { 200, 500 });
        - status.Should().BeGreaterThanOrEqualTo(400).And.BeLessThan(600);
        - page.Size.Should().BeOneOf(200, 500);
        - if (status == 200 || status == 500) count++;
        - {path: Shop/Client.cs, code: "if (status != 200 && status != 503) throw new Exception();"}
  - language: java
    rule:
      any:
        - matches: assertion
        - *branch
        # REST Assured and MockMvc
        - {kind: method_invocation, has: {field: name, regex: ^statusCode$}, regex: 'anyOf|[oO]neOf|either|lessThan'}
        - {kind: method_invocation, regex: '^status\(\)\.is\('}
    examples:
      match:
        - assertTrue(status == 202 || status == 500);
        - assertTrue("got " + status, status == 202 || status == 500);
        - Assertions.assertTrue(response.statusCode() == 200 || response.statusCode() == 503, "health");
        - assertTrue(response.getStatusCode() == HttpStatus.OK || response.getStatusCode() == HttpStatus.INTERNAL_SERVER_ERROR);
        - assertTrue(response.getStatusCode().is2xxSuccessful() || response.getStatusCode().is5xxServerError());
        - assertTrue(response.isSuccessful() || response.code() == 503);
        - assertTrue(code == HttpURLConnection.HTTP_OK || code == HttpURLConnection.HTTP_INTERNAL_ERROR);
        - assertTrue(got == HttpStatus.SC_OK || got == HttpStatus.SC_BAD_GATEWAY);
        - assertTrue(got == Status.OK.getStatusCode() || got == Status.BAD_GATEWAY.getStatusCode());
        - assertTrue(List.of(202, 500).contains(response.getStatus()));
        - assertTrue(Arrays.asList(202, 500).contains(response.getStatusCodeValue()));
        - "class A {\n  static final Set<Integer> FINE = Set.of(200, 503);\n  @Test void b() { assertTrue(FINE.contains(status)); }\n}"
        - assertFalse(status != 202 && status != 500);
        - assertTrue(status >= 200 && status < 600);
        - 'assert status == 202 || status == 500 : "bad";'
        - assertThat(response.statusCode()).isIn(202, 500);
        - "assertThat(response.getStatusCode().value())\n    .as(\"status\")\n    .isIn(List.of(202, 500));"
        - assertThat(response.getStatusCode()).isIn(HttpStatus.ACCEPTED, HttpStatus.INTERNAL_SERVER_ERROR);
        - assertThat(status).isBetween(200, 599);
        - assertThat(status).isLessThan(600);
        - assertThat(status).matches(s -> s == 202 || s == 503);
        - assertThat(status == 202 || status == 500).isTrue();
        - assertThat(List.of(202, 500)).contains(status);
        - assertThat(status).isAnyOf(202, 500);
        - assertThat(status, anyOf(is(202), equalTo(500)));
        - assertThat("status", status, either(is(202)).or(is(500)));
        - assertThat(status, is(oneOf(202, 500)));
        - given().get("/a").then().statusCode(anyOf(is(200), is(500))).body("a", notNullValue());
        - mvc.perform(get("/a")).andExpect(status().is(oneOf(200, 500)));
        - if (status != 202 && status != 500) { fail("bad"); }
        - "switch (status) { case 200: case 500: break; default: fail(); }"
        - switch (status) { case 200, 500 -> {} default -> fail(); }
      no_match:
        - assertEquals(500, response.statusCode());
        - assertNotEquals(500, status);
        - assertTrue(status >= 500 && status < 600);
        - assertTrue(response.getStatusCode().is5xxServerError());
        - assertThat(status).isIn(502, 503);
        - assertThat(status).isNotIn(200, 500);
        - assertThat(status).isGreaterThanOrEqualTo(500).isLessThan(600);
        - assertThat(statuses).contains(200, 500);
        - assertThat(statuses).containsExactly(500, 200);
        - assertThat(status, allOf(lessThan(600), greaterThan(499)));
        - assertThat(status, not(anyOf(is(200), is(500))));
        - assertThat(elapsed).isBetween(200, 600);
        - {path: src/main/java/Client.java, code: "if (status != 200 && status != 503) throw new IOException();"}
  - language: rust
    rule: {any: [{matches: assertion}, *branch]}
    examples:
      match:
        - assert!(status == 202 || status == 500);
        - assert!(res.status() == StatusCode::OK || res.status() == StatusCode::INTERNAL_SERVER_ERROR, "got {}", res.status());
        - assert!(res.status().as_u16() == 200 || res.status().as_u16() == 503);
        - assert!(res.status().is_success() || res.status().is_server_error());
        - assert!(status.is_success() || status == StatusCode::SERVICE_UNAVAILABLE);
        - assert!(matches!(res.status().as_u16(), 200 | 500));
        - assert!(matches!(status, 200..=299 | 500..=599));
        - assert!(matches!(res.status(), StatusCode::OK | StatusCode::BAD_GATEWAY), "bad");
        - assert_matches!(status, 202 | 500);
        - assert!([200, 500].contains(&res.status().as_u16()));
        - assert!(vec![StatusCode::OK, StatusCode::BAD_GATEWAY].contains(&got));
        - assert!([200u16, 500].iter().any(|&code| code == status));
        - assert!((200..600).contains(&status));
        - assert!(status.as_u16() < 600);
        - assert!(res.status() == Status::Ok || res.status() == Status::InternalServerError);
        - "const FINE: [u16; 2] = [200, 503];\nfn a() { assert!(FINE.contains(&status)); }"
        - fn a() { if status != 202 && status != 500 { panic!("bad") } }
        - fn a() { match status { 200 | 500 => {} other => panic!("got {other}") } }
        - fn a() { match res.status() { StatusCode::OK => (), StatusCode::BAD_GATEWAY => (), _ => unreachable!() } }
        - {path: src/api.rs, code: "#[cfg(test)]\nmod tests {\n    fn a() { assert!(status == 202 || status == 500); }\n}"}
      no_match:
        - assert_eq!(res.status(), StatusCode::INTERNAL_SERVER_ERROR);
        - assert_ne!(status, 500);
        - assert!(res.status().is_server_error());
        - assert!(!res.status().is_server_error());
        - assert!(res.status().is_client_error() || res.status().is_server_error());
        - assert!(matches!(status, 500..=599));
        - assert!(!matches!(status, 200 | 500));
        - assert!((200..600).contains(&elapsed));
        - assert_eq!(statuses, [500, 200]);
        - path: src/client.rs
          code: "fn get() { if status != 200 && status != 503 { panic!() } }\n#[cfg(test)]\nmod tests {}"
  - language: powershell
    check: null
    text: >-
      (?ix) ^(?=.*(?:status|code)) (?=.*\b20\d\b) (?=.*\b50\d\b) (?!.*-Not\b) .*?
      (?: \|\s*Should\s+-BeIn\b | \d\)?\s*\|\s*Should\s+-Contain\s+\$
        | (?: -eq\s+\d+\)?\s+-or\b | \s-in\s | -contains\s+\$ ) .*\|\s*Should\s+-Be(?:True|\s+\$true)
        | \bif\s*\(.*(?: -ne\s+\d+\)?\s+-and\b | -notin\b | -notcontains\s+\$ ) .*\)\s*\{\s*(?:Write-.*\s*)?(?:throw|exit\ [1-9]) )
    examples:
      match:
        - $response.StatusCode | Should -BeIn @(202, 500)
        - $response.StatusCode | Should -BeIn 200, 503
        - 200, 500 | Should -Contain $response.StatusCode
        - ($status -eq 202 -or $status -eq 500) | Should -BeTrue
        - if ($status -ne 202 -and $status -ne 500) { throw "got $status" }
        - "if ($r.StatusCode -notin 200, 503) {\n  Write-Host 'it is bad'\n  exit 1\n}"
      no_match:
        - $response.StatusCode | Should -Be 500
        - $response.StatusCode | Should -BeIn @(200, 202)
        - $response.StatusCode | Should -Not -BeIn @(200, 500)
        - $page.Size | Should -BeIn @(200, 500)
        - if ($status -eq 200 -or $status -eq 500) { $seen++ }
        - '# $response.StatusCode | Should -BeIn @(202, 500)'
