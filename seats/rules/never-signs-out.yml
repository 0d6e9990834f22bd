id: never-signs-out
severity: P2
message: The browser test signs in and never signs out
note: The session outlives the test, so a later test can pass on it, and sessions pile up on a shared account.
fix: Sign out in a teardown that also runs when the test fails.
tests_only: true
# A browser that comes from the project's own fixture may be signed out there, so only these files are read.
file_has: '\.launch\w*\(|webdriver\.\w+\(|new Builder\(|\bpage\.(goto|fill|get_?[bB]y|locator)|@playwright/test'
file_lacks: '(?i)(log|sign)[ _-]?(out|off)|clear_?cookies|delete_?all_?cookies|storage_?state'
variants:
  - language: python
    rule:
      kind: call
      regex: &signs-in >-
        (?x)^( ([A-Za-z_]+\.)?(?i-u:(log|sign)_?in(_?as)?)\( | [^\n]*(?i-u:password)[^\n]*\.(fill|type|send_keys|sendKeys)\(
        | page\.(fill|type)\([^\n]*(?i-u:password) )
    examples:
      match:
        - "def test_a(page):\n    page.goto('/')\n    page.get_by_label('Password').fill(secret)"
      no_match:
        - "def test_a(page):\n    page.goto('/')\n    login(page)\n    logout(page)"
        - "def test_a(client):\n    client.login(user)"
  - language: javascript
    rule: {kind: call_expression, regex: *signs-in}
    examples:
      match:
        - "await page.goto('/')\nawait signIn(page)"
        - "await page.goto('/')\nawait page.fill('#password', secret)"
      no_match:
        - "await page.goto('/')\nawait signIn(page)\nawait page.getByText('Sign out').click()"
