id: test-asserts-nothing
severity: P2
message: The test asserts nothing
note: It fails only if the code crashes, so any wrong result passes.
fix: Assert the outcome. If not crashing is the point, say so in the test's name or a comment.
tests_only: true
whole_file: true
check: asserts-nothing
variants:
  - language: python
    files: ['test*.py', '*_test.py', '*_tests.py'] # what a runner collects
    rule:
      matches: test
      not: {follows: {kind: decorator, stopBy: end, not: {regex: 'parametrize|asyncio|anyio|patch|django_db'}}}
    examples:
      match:
        - "def test_total():\n    result = total([1, 2])\n    print(result)"
        - "def test_total():\n    total([1, 2]) == 3"
        - "class TestCart:\n    async def test_total(self):\n        pass"
        - "def test_no_assertion():\n    checkout(cart)"
        - "from .app import add\ndef test_add():\n    add(1, 2)"
        - {before: "def test_a():\n    a = f()\n    assert a", code: "def test_a():\n    a = f()"}
      no_match:
        - "def test_total():\n    assert total([1, 2]) == 3"
        - "def test_total():\n    with pytest.raises(TypeError):\n        total(None)"
        - "def same(a, b):\n    assert a == b\ndef test_total():\n    same(total([1]), 1)"
        - "from tests.helpers import same\ndef test_total():\n    same(total([1]), 1)"
        - "class TestCart(Base):\n    def test_total(self):\n        self.totals(3)"
        - "def test_close_twice():\n    close()\n    close()  # must not raise"
        - "@pytest.fixture\ndef test_client():\n    return Client()"
        - {before: "def test_a():\n    f(1)", code: "def test_a():\n    f(2)"}
  - language: javascript
    rule:
      matches: test
      not: {regex: ' satisfies | as const|\n *(type|interface) [A-Z]'} # the compiler is what checks these
    examples:
      match:
        - it('adds', () => { const sum = add(1, 2); console.log(sum) })
        - test('opens', async ({ page }) => { await page.goto('/') })
        - it('adds', () => {})
        - test('adds', (t) => { add(1, 2) })
        - "import { add } from './add'\nit('adds', () => { add(1, 2) })"
      no_match:
        - it('adds', () => { expect(add(1, 2)).toBe(3) })
        - {path: a.test.ts, code: "it('infers', () => { add(1, 2) satisfies number })"}
        - test('adds', ({ equal }) => { equal(add(1, 2), 3) })
        - "import { same } from './helpers'\nit('adds', () => { same(add(1, 2), 3) })"
        - test('adds', (t) => { same(t, add(1, 2), 3) })
        - it('ends', (done) => { stream.on('end', done) })
        - it('does not throw when empty', () => { add() })
        - "function same(a, b) { assert.equal(a, b) }\nit('adds', () => { same(add(1, 2), 3) })"
  - language: go
    rule: {matches: test}
    examples:
      match:
        - "func TestTotal(t *testing.T) {\n\tt.Log(Total(1, 2))\n}"
        - "func TestNoAssert(t *testing.T) {\n\tTotal(1, 2)\n}"
      no_match:
        - "func TestTotal(t *testing.T) {\n\tif Total(1, 2) != 3 {\n\t\tt.Fatal(\"bad\")\n\t}\n}"
        - "func TestTotal(t *testing.T) {\n\tsame(t, Total(1, 2), 3)\n}"
