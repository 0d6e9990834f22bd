id: never-stopped
severity: P2
message: The test starts a process or server and never stops it
note: It outlives the test and keeps its port, so the next run can pass against the old code.
fix: Stop it in a teardown that also runs when the test fails.
tests_only: true
variants:
  - language: python
    file_has: 'Popen|Process\(|serve_forever|create_subprocess|start_server\(|server\.start\('
    file_lacks: '\.(terminate|kill|killpg|wait|poll|communicate|join|shutdown|stop|send_signal|server_close)\b(?<![''"]\.join)(?<!path\.join)|enter_context|(stop|close)_\w*server|server\.close'
    rule:
      any:
        - kind: call
          regex: '^((subprocess\.)?Popen|asyncio\.create_subprocess_(exec|shell)|(multiprocessing|mp)\.Process|start_server|server\.start)\(|^Process\(target='
          not: {inside: {any: [{kind: with_item}, {kind: return_statement}], stopBy: {kind: block}}}
        - {kind: attribute, regex: \.serve_forever$, not: {inside: {kind: call}}}
    examples:
      match:
        - "def test_a():\n    server = subprocess.Popen(['serve'])\n    assert get()"
        - server = start_server()
        - server.start()
        - worker = Process(target=serve)
        - threading.Thread(target=server.serve_forever).start()
      no_match:
        - "server = subprocess.Popen(['serve'])\nserver.terminate()"
        - server.serve_forever()
        - "with subprocess.Popen(['serve']) as server:\n    assert get()"
  - language: javascript
    ignores: ['*.test-d.ts'] # a test of types is never run
    file_has: '\b(spawn|fork|listen|startServer|server\.start)\('
    file_lacks: '(?i)(close|kill|stop|destroy|teardown|abort|unref|dispose|shutdown)\w*(\s*[(),:}\]]|\.\w)|[''"](exit|close)[''"]|process\.exit'
    rule:
      kind: call_expression
      regex: '^((child_process\.|cp\.)?(spawn|fork)|startServer|server\.start|(s|srv|[A-Za-z]*([sS]erver|[aA]pp)|[A-Za-z.]*createServer\((?s:.*)\))\.listen)\('
    examples:
      match:
        - const server = app.listen(3000)
        - http.createServer((req, res) => res.end()).listen(3000)
        - const server = await startServer()
        - it('never stops', () => { server.start() })
        - const child = spawn('node', ['server.js'])
      no_match:
        - {path: a.test-d.ts, code: server.listen(3000)}
        - "const server = app.listen(3000)\nafterAll(() => server.close())"
  - language: go
    file_has: 'httptest\.New|exec\.Command|ListenAndServe'
    file_lacks: '\.(Close|Kill|Wait|Shutdown|Signal)\b(?<!Body\.Close)|CommandContext'
    rule:
      kind: call_expression
      any:
        - regex: '^(httptest\.New(TLS)?Server\(|(cmd|exec\.Command\(.*\))\.Start\(\)$)'
        - {regex: '^[A-Za-z]+\.ListenAndServe', inside: {kind: go_statement, stopBy: end}}
        - regex: '^[A-Za-z0-9_]+\.Start\(\)$'
          all:
            - has: {field: function, has: {field: operand, pattern: $COMMAND}}
            - inside:
                stopBy: end
                follows: {stopBy: end, regex: '^(var )?[A-Za-z0-9_]+ :?= exec\.Command\(', has: {has: {pattern: $COMMAND}}}
      not: {inside: {kind: return_statement, stopBy: {kind: block}}}
    examples:
      match:
        - server := httptest.NewServer(handler)
        - "func TestA(t *testing.T) {\n\tc := exec.Command(\"serve\")\n\tif err := c.Start(); err != nil {\n\t}\n}"
        - "func TestA(t *testing.T) {\n\tgo http.ListenAndServe(\":80\", nil)\n}"
      no_match:
        - "func TestA(t *testing.T) {\n\tc := exec.Command(\"ls\")\n\tc.Run()\n\ttimer.Start()\n}"
        - "server := httptest.NewServer(handler)\ndefer server.Close()"
  - language: bash
    files: ['*', '!*.yml', '!*.yaml'] # a CI runner ends what its job started
    file_has: '&\s*($|\w+=\$!)'
    file_lacks: '^(?!\s*#).*\b(p?kill|killall|wait(?![-_])|stop|trap)\b'
    rule:
      any: [{kind: command}, {kind: redirected_statement}]
      precedes: {regex: ^&$}
    examples:
      match:
        - "python -m http.server 8000 > log 2>&1 &\ncurl -f localhost:8000"
        - {path: ci.sh, code: "npm start &\n# wait for it\nnpx wait-on tcp:3000\nnpm test"}
      no_match:
        - "python -m http.server 8000 &\ntrap 'kill $!' EXIT"
