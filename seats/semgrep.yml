# The semgrep preset's default rules: injection and switched-off TLS checks.
rules:
  - id: python-shell-injection
    languages: [python]
    severity: ERROR
    message: A computed string is run by a shell. Pass a list of arguments instead.
    patterns:
      - pattern-either:
          - pattern: subprocess.$RUN(..., shell=True, ...)
          - pattern: os.system(...)
          - pattern: os.popen(...)
      - pattern-not: $CALL("...", ...)
  - id: python-sql-injection
    languages: [python]
    severity: WARNING
    message: SQL is built by formatting a string. Pass the values as parameters.
    patterns:
      - pattern-either:
          - pattern: $DB.execute(f"...{$VALUE}...", ...)
          - pattern: $DB.execute("..." % $VALUE, ...)
          - pattern: $DB.execute("...".format(...), ...)
  - id: python-unsafe-yaml
    languages: [python]
    severity: ERROR
    message: This loader runs code that the document names. Use yaml.safe_load.
    pattern-either:
      - pattern: yaml.unsafe_load(...)
      - pattern: yaml.load(..., Loader=yaml.Loader)
      - pattern: yaml.load(..., Loader=yaml.UnsafeLoader)
  - id: python-tls-unchecked
    languages: [python]
    severity: WARNING
    message: The server's certificate is not checked. Name a CA bundle instead.
    pattern-either:
      - pattern: requests.$METHOD(..., verify=False, ...)
      - pattern: httpx.$METHOD(..., verify=False, ...)
  - id: javascript-eval
    languages: [javascript, typescript]
    severity: ERROR
    message: A computed string is run as code.
    patterns:
      - pattern: eval(...)
      - pattern-not: eval("...")
  - id: javascript-tls-unchecked
    languages: [javascript, typescript]
    severity: WARNING
    message: The server's certificate is not checked. Name a CA bundle instead.
    pattern: "({rejectUnauthorized: false})"
  - id: go-sql-injection
    languages: [go]
    severity: WARNING
    message: SQL is built by formatting a string. Pass the values as parameters.
    pattern-either:
      - pattern: $DB.Query(fmt.Sprintf(...), ...)
      - pattern: $DB.QueryRow(fmt.Sprintf(...), ...)
      - pattern: $DB.Exec(fmt.Sprintf(...), ...)
  - id: go-tls-unchecked
    languages: [go]
    severity: WARNING
    message: The server's certificate is not checked. Name a CA bundle instead.
    pattern: "tls.Config{..., InsecureSkipVerify: true, ...}"
