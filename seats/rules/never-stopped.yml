id: never-stopped
severity: P2
message: The test starts a process or server and never stops it
note: It outlives the test and keeps its port, so the next run can pass against the old code.
fix: Stop it in a teardown that also runs when the test fails.
tests_only: true
variants:
  - language: python
    file_has: 'Popen|Process\(|serve_forever|create_subprocess'
    file_lacks: '\.(terminate|kill|killpg|wait|poll|communicate|join|shutdown|stop|send_signal|server_close)\b(?<![''"]\.join)(?<!path\.join)|enter_context'
    rule:
      any:
        - kind: call
          regex: '^((subprocess\.)?Popen|asyncio\.create_subprocess_(exec|shell)|(multiprocessing|mp)\.Process)\('
          not: {inside: {any: [{kind: with_item}, {kind: return_statement}], stopBy: {kind: block}}}
        - {kind: attribute, regex: \.serve_forever$, not: {inside: {kind: call}}}
    examples:
      match:
        - "def test_a():\n    server = subprocess.Popen(['serve'])\n    assert get()"
        - threading.Thread(target=server.serve_forever).start()
      no_match:
        - "server = subprocess.Popen(['serve'])\nserver.terminate()"
        - server.serve_forever()
        - "with subprocess.Popen(['serve']) as server:\n    assert get()"
  - language: javascript
    file_has: '\b(spawn|fork|listen)\('
    file_lacks: '(?i)close|kill|stop|destroy|teardown|abort|unref|dispose|shutdown|[''"]exit[''"]|process\.exit'
    rule:
      kind: call_expression
      regex: '^((child_process\.|cp\.)?(spawn|fork)|([A-Za-z]*([sS]erver|[aA]pp)|[A-Za-z.]*createServer\([A-Za-z]*\))\.listen)\('
    examples:
      match:
        - const server = app.listen(3000)
        - const child = spawn('node', ['server.js'])
      no_match:
        - "const server = app.listen(3000)\nafterAll(() => server.close())"
  - language: go
    file_has: 'httptest\.New|exec\.Command'
    file_lacks: '\.(Close|Kill|Wait|Shutdown|Signal)\b(?<!Body\.Close)|CommandContext'
    rule:
      kind: call_expression
      regex: '^(httptest\.New(TLS)?Server\(|cmd\.Start\(\))'
      not: {inside: {kind: return_statement, stopBy: {kind: block}}}
    examples:
      match:
        - server := httptest.NewServer(handler)
      no_match:
        - "server := httptest.NewServer(handler)\ndefer server.Close()"
  - language: bash
    files: ['*', '!*.yml', '!*.yaml'] # a CI runner ends what its job started
    file_has: '&\s*($|\w+=\$!)'
    file_lacks: '\b(p?kill|killall|wait|stop|trap)\b'
    rule:
      any: [{kind: command}, {kind: redirected_statement}]
      precedes: {regex: ^&$}
    examples:
      match:
        - "python -m http.server 8000 > log 2>&1 &\ncurl -f localhost:8000"
      no_match:
        - "python -m http.server 8000 &\ntrap 'kill $!' EXIT"
