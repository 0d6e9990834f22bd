id: ignored-test-failure
severity: P2
message: A failure of the test step is ignored
note: The step reports success whatever the tests do.
fix: Let the exit code through. If later steps must run anyway, keep the code and exit with it at the end.
variants:
  - language: bash
    file_has: '\|\|'
    utils:
      tests:
        any:
          - matches: test-run
          - {kind: list, regex: '&&', has: {nthChild: 2, matches: test-run}}
      redirected-tests:
        any: [{matches: tests}, {kind: redirected_statement, has: {matches: tests}}]
      ends-in-tests:
        any: [{matches: redirected-tests}, {kind: pipeline, has: {nthChild: 1, matches: redirected-tests}}]
    rule:
      kind: list
      all:
        - has: {regex: '^\|\|$'}
        - has: {nthChild: 2, regex: '^(true$|:$|exit 0$|echo )', not: {regex: 'GITHUB_(ENV|OUTPUT)'}}
        - has: {nthChild: 1, matches: ends-in-tests}
    examples:
      match:
        - pytest -q || true
        - cd web && CI=1 npm run test:unit || echo "tests failed"
        - 'go test ./... > log 2>&1 || :'
        - {path: .github/workflows/ci.yml, code: "steps:\n  - run: uv run pytest || true"}
        - {path: .gitlab-ci.yml, code: "test:\n  script:\n    - npm ci\n    - npm test || true"}
        - {path: Makefile, code: "test:\n\t@$(BIN)/pytest || true"}
        - {path: package.json, code: "{\n  \"scripts\": {\n    \"test\": \"jest || exit 0\"\n  }\n}"}
        - {path: package.json, code: '{"scripts": {"lint": "eslint .", "test": "jest || true"}}'}
        - python test_x.py || true
        - node e2e/x.mjs || true
        - run_tests || true
      no_match:
        - pytest -q || exit 1
        - {path: package.json, code: '{"scripts": {"test": "jest"}, "description": "jest || true"}'}
        - node latest.js || true
        - pytest -q || failed=1
        - pip install pytest || true
        - rm -r .pytest_cache || true
  - language: yaml
    files: ['**/.github/**', '**/.gitea/**', '**/.forgejo/**', .gitlab-ci.yml, 'azure-pipelines*']
    rule:
      kind: block_mapping_pair
      regex: '^(continue-on-error|allow_failure|continueOnError): *(true|.true.|\$\{\{ *true *\}\})$'
      inside:
        has:
          regex: >-
            (?xs)^(run|script|steps):(.*[\ \n/])?( pytest|tox|nox|jest|vitest|mocha|bats|unittest|ctest|rspec
            | (npm|pnpm|yarn|bun|make|just)(\ run)?\ (test|e2e|smoke)[a-z0-9:_-]*
            | (go|cargo|dotnet|deno|mvn|gradlew?|playwright)\ test | cypress\ run
            | [a-z_-]*(tests?|smoke|e2e|acceptance)\.sh | (python[0-9.]*|node)\ (tests?|e2e|acceptance)[/._][^\ \n]* )([\ \n]|$)
            | ^name:\ (?i-u:(run\ )?((unit|integration|e2e|smoke)\ )?tests?)$
          not: {regex: '^run: [^\n]*install [^\n&]*$'}
    examples:
      path: .github/workflows/ci.yml
      match:
        - "steps:\n  - run: pytest\n    continue-on-error: true"
        - "jobs:\n  unit:\n    continue-on-error: true\n    steps:\n      - run: npm test"
        - "steps:\n  - run: ./scripts/test.sh\n    continue-on-error: true"
        - "steps:\n  - name: Run tests\n    run: ./ci.sh\n    continue-on-error: true"
      no_match:
        - "steps:\n  - name: Upload test results\n    run: ./upload\n    continue-on-error: true"
        - "steps:\n  - run: pytest\n  - run: upload-coverage\n    continue-on-error: true"
        - "steps:\n  - run: pytest\n    continue-on-error: ${{ matrix.experimental }}"
