id: private-key
severity: P1
message: A private key is committed
note: Everyone who can read the repository or its history now holds this key.
fix: >-
  Revoke the key and load its replacement from outside the repository. A test can generate a key when it runs.
secret: private-key
# The escapes keep this file from matching its own rule.
examples:
  path: deploy/key.pem
  match:
    - "-----BEGIN RSA PRIVATE\x20KEY-----\nMIIEowIBAAKCAQEAq7Zx0mT4vN1cR8sLw2YbHj5KdP9uF3gA\n-----END RSA PRIVATE\x20KEY-----\n"
    - "-----BEGIN OPENSSH PRIVATE\x20KEY-----\r\nb3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAA\r\n"
    - "{\"private_key\": \"-----BEGIN PRIVATE\x20KEY-----\\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSj\\n\"}"
    - "key = ('-----BEGIN EC PRIVATE\x20KEY-----\\n'\n       'MHcCAQEEIq7Zx0mT4vN1cR8sLw2YbHj5KdP9uF3gA\\n')"
    - "-----BEGIN RSA PRIVATE\x20KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B\n\nq7Zx0mT4vN1cR8sLw2YbHj5KdP9uF3gAq7Zx0mT4\n"
    - "-----BEGIN PGP PRIVATE\x20KEY BLOCK-----\n\nlQOYBFq7Zx0mT4vN1cR8sLw2YbHj5KdP9uF3gAq7\n"
    - "-----BEGIN RSA PRIVATE\x20KEY-----\nMIIEow\n-----END RSA PRIVATE\x20KEY-----\n"
    - "key = '-----BEGIN PRIVATE\x20KEY-----\\nabc123\\nAwEH\\n-----END PRIVATE\x20KEY-----'"
  no_match:
    - "pem = '-----BEGIN PRIVATE\x20KEY-----\\n' + body + '\\n-----END PRIVATE\x20KEY-----'"
    - "-----BEGIN PRIVATE\x20KEY-----\nREDACTED\n-----END PRIVATE\x20KEY-----\n"
    - "-----BEGIN PRIVATE\x20KEY-----\nMIIEvQIBADAN...\n-----END PRIVATE\x20KEY-----\n"
    - "if text.startswith('-----BEGIN PRIVATE\x20KEY-----'):\n    return load(text)\n"
    - "-----BEGIN PRIVATE\x20KEY-----\n...\n-----END PRIVATE\x20KEY-----\n"
    - "-----BEGIN PUBLIC KEY-----\nMIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8AMIIBCgKCAQEA\n"
