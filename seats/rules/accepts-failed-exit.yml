id: accepts-failed-exit
severity: P2
message: The check accepts both a success and a failure exit code
note: It passes whether the command worked or failed, and a crash usually exits with 1 too.
fix: >-
  Assert the one exit code that this case must give. If it depends on the environment, fix that in the test, or
  test each outcome as a case of its own.
tests_only: true
# For speed: a file is parsed for this rule only if it has a 0 among alternatives, or a small upper bound.
file_has: >-
  (?x) 0(?<![\w.]0) (?: [ "')\]]*+ \s*+ (?: \| | && | or\b | and\b | -[oa] | \.[oO]r | \.\. ) | , \s*+ (?: [1-9]\d{0,2}\b | is | equalTo | Some | \# | // )
  | [1-9-]\d?\] | \)?\ => | \)\ | \),\ ?\w+\(\d | \ == ) | [1-9],\ ?0[,)\]}] | case\ 0 | range\(\d\) | (?:[<>]=?|-[lg][te])\ ?[1-9]\b
  | (?: \|\| | && | \ or | \ and | -[oa] | elif | else\ if )\ .{0,60}(?:[=!]=|-eq|-ne)\ (?:Some\()?\d\b
  | [lL]ess(?:Th|Eq|Or|\() | (?:below|most)\( | E[xX](?:it|IT)?[\w.]{0,9}(?:OK|Ok|SUCCESS|Success)
check: accepts-failed-exit
rule: {any: [{matches: assertion}, {matches: branch}]}
variants:
  - language: python
    rule: &with-check-calls {any: [{matches: assertion}, {matches: check-call}, {matches: branch}]}
    examples:
      match:
        - assert result.returncode in (0, 1)
        - assert result.returncode in [1, 0], result.stderr
        - assert result.exit_code in {0, 2}
        - assert run("lint").returncode in (0, 1, 2)
        - assert result.returncode == 0 or result.returncode == 1
        - assert 0 == result.returncode or 1 == result.returncode
        - assert result.returncode <= 1
        - assert result.returncode < 2
        - assert 0 <= result.returncode <= 2
        - assert result.returncode in range(3)
        - assert proc.wait() in (0, 1)
        - assert main(["lint"]) in (0, 1)
        - assert rc == 0 or rc == 1
        - assert result.ret in (0, 1)
        - assert result.ret in (ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        - assert exit_status in (EXIT_SUCCESS, EXIT_FAILURE)
        - "with pytest.raises(SystemExit) as e:\n    app()\nassert e.value.code in (0, 1)"
        - "try:\n    app()\nexcept SystemExit as e:\n    assert e.code in (0, 1)"
        - "result = main(['lint'])\nassert result in (0, 1)"
        - "got = done.returncode\nassert got in (0, 1)"
        - "FINE = (0, 1)\ndef test_a():\n    assert result.returncode in FINE"
        - "assert result.exit_code in (\n    0,  # clean\n    1,  # findings\n)"
        - self.assertIn(p.returncode, (0, 1))
        - self.assertLessEqual(p.returncode, 1)
        - check(p.returncode in (0, 1), "it runs")
        - "if p.returncode not in (0, 1):\n    pytest.fail(p.stderr)"
        - "if p.returncode > 1:\n    raise AssertionError(p.stderr)"
        - {before: "assert result.returncode == 0", code: "assert result.returncode in (0, 1)"}
      no_match:
        - assert result.returncode == 0
        - assert result.returncode in (1, 2)
        - assert result.returncode not in (0, 1)
        - assert result.returncode != 2
        - assert result.returncode < 1
        - assert 0 < result.returncode <= 2
        - assert result.returncode in (0, None)
        - assert proc.returncode in (0, -9, -signal.SIGTERM, 124, 130, 143)
        - assert first.returncode == 0 or second.returncode == 1
        - assert (first.returncode, second.returncode) == (0, 1)
        - assert exit_codes == [0, 1]
        - "assert result.returncode != 0\nassert result.returncode <= 2"
        - assert label in (0, 1)
        - assert job.status in (0, 1)
        - "assert 0 == result.exit_code\nassert retries in (0, 1)"
        - "result = model.predict(row)\nassert result in (0, 1)"
        - "result = run('lint')\nassert len(result.stdout) <= 1"
        - "found = subprocess.run(['git', 'grep', 'TODO'])\nassert found.returncode in (0, 1)"
        - "if result.returncode in (0, 1):\n    log(result)"
        - self.assertNotIn(p.returncode, (0, 1))
        - {path: app/search.py, code: "if p.returncode not in (0, 1):\n    raise Error(p.stderr)"}
  - language: javascript
    rule: *with-check-calls
    examples:
      match:
        - expect([0, 1]).toContain(result.exitCode)
        - expect([0, 1]).toContain(result.status)
        - expect([0, 1]).toContain(result.code)
        - "const r = spawnSync('shop');\nexpect([0, 1]).toContain(r.status);"
        - "const { code } = await runCli(['lint']);\nexpect([0, 2]).toContain(code);"
        - expect(exitCode === 0 || exitCode === 1).toBe(true)
        - expect(exitCode).toBeLessThanOrEqual(1)
        - expect(child.status).to.be.oneOf([0, 1])
        - assert.ok([0, 1].includes(proc.status))
        - if (exitCode !== 0 && exitCode !== 1) throw new Error('bad')
      no_match:
        - expect([1, 2]).toContain(result.exitCode)
        - expect([0, 1]).not.toContain(result.exitCode)
        - expect([0, null]).toContain(child.exitCode)
        - expect([0, 1]).toContain(body.revision)
        - expect([0, 1]).toContain(order.status)
        - "const result = await fetchOrder();\nexpect([0, 1]).toContain(result.status);"
        - expect([0, 4]).toContain(result.exitCode)
        - expect([0, 200]).toContain(result.status)
        - {path: src/search.js, code: "if (exitCode !== 0 && exitCode !== 1) throw new Error('bad')"}
  - language: go
    examples:
      match:
        - if code := cmd.ProcessState.ExitCode(); code != 0 && code != 1 { t.Fatal(code) }
        - if exitErr.ExitCode() > 1 { t.Fatal(exitErr) }
        - assert.Contains(t, []int{0, 1}, result.ExitCode)
      no_match:
        - if exitCode != 1 && exitCode != 2 { t.Fatal(exitCode) }
        - if n != 0 && n != 1 { t.Fatal(n) }
        - "code := cmd.Source()\nif len(code) > 3 { t.Fatal(code) }"
  - language: bash
    rule: {matches: whole-check}
    examples:
      match:
        - "run shop lint\n[ \"$status\" -eq 0 ] || [ \"$status\" -eq 1 ]"
        - "shop lint\nrc=$?\nif [ $rc -ne 0 ] && [ $rc -ne 1 ]; then exit 1; fi"
        - "shop lint || got=$?\n[[ $got == 0 || $got == 2 ]] || fail lint"
        - "shop lint\n[ $? -le 1 ] || exit 1"
        - "shop lint\ncase $? in 0|1) ;; *) exit 1 ;; esac"
        - '[[ $exit_code =~ ^[01]$ ]]'
      no_match:
        - "run shop lint\n[ \"$status\" -eq 1 ] || [ \"$status\" -eq 2 ]"
        - "grep -q TODO notes\n[ $? -le 1 ] || exit 1"
        - "diff old new\nrc=$?\n[ $rc -le 1 ] || exit 1"
        - '[ "$count" -le 1 ] || exit 1'
        - '[ $# -le 1 ] || exit 1'
        - {path: deploy.sh, code: "shop lint\n[ $? -le 1 ] || exit 1"}
  - language: csharp
    examples:
      match:
        - Assert.True(process.ExitCode == 0 || process.ExitCode == 1);
        - Assert.True(process.ExitCode is 0 or 1);
        - Assert.Contains(process.ExitCode, new[] { 0, 1 });
        - Assert.That(exitCode, Is.EqualTo(0).Or.EqualTo(1));
        - Assert.InRange(exitCode, 0, 1);
        - result.ExitCode.Should().BeOneOf(0, 1);
      no_match:
        - Assert.Equal(0, process.ExitCode);
        - Assert.True(process.ExitCode is 1 or 2);
        - Assert.InRange(ratio, 0, 1);
  - language: java
    examples:
      match:
        - assertTrue(process.exitValue() == 0 || process.exitValue() == 1);
        - assertThat(process.waitFor()).isIn(0, 1);
        - assertThat(result.getExitCode(), anyOf(is(0), is(1)));
      no_match:
        - assertThat(process.exitValue()).isIn(1, 2);
        - assertThat(process.exitValue()).isIn(0, 143);
        - assertThat(index).isIn(0, 1);
  - language: rust
    examples:
      match:
        - assert!(out.status.code() == Some(0) || out.status.code() == Some(1));
        - assert!(out.status.success() || out.status.code() == Some(1));
        - assert!(matches!(out.status.code(), Some(0) | Some(1)));
        - assert!(matches!(status.code(), Some(0 | 2)));
        - assert!([0, 1].contains(&out.status.code().unwrap()));
        - fn a() { let code = out.status.code().unwrap_or(-1); assert!(code == 0 || code == 1); }
        - fn a() { match out.status.code() { Some(0) | Some(1) => {} other => panic!("{other:?}") } }
      no_match:
        - assert!(out.status.success());
        - assert!(!out.status.success() && out.status.code() <= Some(2));
        - assert!(status.success() || status.signal() == Some(15));
        - assert!(matches!(out.status.code(), Some(1 | 2)));
        - assert!(matches!(items.first(), Some(0 | 1)));
  - language: powershell
    rule: null
    check: null
    file_has: null
    text: >-
      (?ix) (?: ExitCode\)?\s*\|\s*Should\s+-(?: BeIn\s+@?\(?0\s*(?:,|\.\.)\s*[12]\b | BeLessOrEqual\s+[12]\b | BeLessThan\s+[23]\b )
      | (?<![\w-])0\s*,\s*[12]\b[\d,\ ]*\)?\s*\|\s*Should\s+-Contain\s+\S*ExitCode\b
      | ExitCode\s+(?: -in\s+@?\(?0\s*(?:,|\.\.) | -eq\s+0\)?\s+-or\s+\S*ExitCode\s+-eq )\s*[12]\b.*\|\s*Should\s+-Be(?:True|\s+\$true)
      | \bAssert[\w-]*\s+\(\S*ExitCode\s+-in\s+@?\(?0\s*,\s*[12]\b
      | \bif\s*\(+\S*ExitCode\s+(?: -notin\s+@?\(?0\s*(?:,|\.\.) | -ne\s+0\)?\s+-and\s+\S*ExitCode\s+-ne )\s*[12]\b.*\)
        \s*\{\s*(?:Write-.*\s*)?(?:throw|exit\ [1-9$]) )
    examples:
      match:
        - $LASTEXITCODE | Should -BeIn @(0, 1)
        - $process.ExitCode | Should -BeLessOrEqual 1
        - 0, 1 | Should -Contain $LASTEXITCODE
        - $LASTEXITCODE -in 0,1 | Should -BeTrue
        - ($LASTEXITCODE -eq 0 -or $LASTEXITCODE -eq 1) | Should -Be $true
        - Assert-True ($LASTEXITCODE -in 0, 1)
        - if ($LASTEXITCODE -notin 0, 1) { throw "got $LASTEXITCODE" }
        - "if ($LASTEXITCODE -ne 0 -and $LASTEXITCODE -ne 2) {\n  exit 1\n}"
      no_match:
        - $LASTEXITCODE | Should -BeIn @(1, 2)
        - $LASTEXITCODE | Should -Not -BeIn @(0, 1)
        - $installer.ExitCode | Should -BeIn 0, 3010
        - $page.Index | Should -BeIn 0, 1
        - if ($LASTEXITCODE -in 0, 1) { $seen++ }
        - {path: deploy.ps1, code: "if ($LASTEXITCODE -notin 0, 1) { throw 'bad' }"}
