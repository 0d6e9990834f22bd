# How conditions and assertions are spelled, for the rules about status codes and exit codes.
#
# Each language's `rewrites` are Python regular expressions with their replacements, applied in order. They bring
# an expression into one spelling:
#
#   a || b    a && b    !a    a == 200    200 <= a < 600    a =~ "^5"    a.b(c).d
#   a in [200, 500]    a is 200 | 500..600    a is not 5??    a is >= 200 & < 600
common: &common
  ';$|\bawait ': ''
  '===': '=='
  '!==': '!='
  '\?\.': .
  '(?<=[\w)])!(?=[.,)\]])': ''
  '(?<=\w)<[\w.,\[\]? ]*>(?= ?[({\[.])|(?<=\.)<\w+>': '' # type arguments
  # Casts, conversions and the ways to build a list.
  ' as (const|number|[ui]\d+|usize)\b|\((int|HttpStatusCode)\) ?': ''
  '\.(value\b(\(\))?|as_u16\(\)|intValue\(\)|[tT]oString\(\)|iter\(\)|stream\(\))': ''
  '(?<=[A-Z])\.(getStatusCode|getCode|code)\(\)': ''
  '\bnew ?\w*(\[\]|\(\))? ?(?=[{(])': ''
  '(?<![\w.])(set|frozenset|tuple|list|str|int|String|Number|Object\.freeze|Math\.\w+|(Arrays\.)?asList|\w*(List|Set|Stream)\.of)(?=\()': ''
  # `list.some((code) => code === status)` is `list.contains(status)`. Any other callback is read as its body.
  '\.(?:some|[aA]ny|anyMatch)\([(|]?(\w+)[)|]? (?:[=-]> )?(?:\1 == ([^|&]+?)|([^|&]+?) == \1)\)(?=[,)]|$)': .contains(\2\3)
  '(\(\w*\)|\b\w+) [=-]> ': ''
  '\.[sS]tarts_?[wW]ith\(.(\d+).\)': .matches("^\1")
  # What the response says of its own status.
  '\b(res|resp|\w*[rR]esponse)\.(ok|is_success|[iI]sSuccess(ful)?)\b': \1.status.is_success
  '\.(IsSuccessStatusCode|is2xxSuccessful)\b': .status.is_success
  '(?<!\.be)\.(ok|is_success|[iI]sSuccess)\b(\(\)|(?!\())(?<!codes\.ok)': .in(200, 201..300)
  '\.(is_server_error|[iI]sServerError|is5xxServerError|serverError)\b(\(\))?': .status.in(500..600)
  '\b(assert\w*|check)\( ?"(\\.|[^"\\])*", (?=[^"])': \1( # a message that comes first

languages:
  python:
    comment: '#.*'
    rewrites:
      - '^assert\b ?(.*)': assert(\1)
        '\band\b': '&&'
        '\bor\b': '||'
        '\brange\((\d+), (\d+)\)': (\1..\2)
        '\brange\((\d+)\)': (0..\1)
        ' <= \{': ' in {'
        '(?<![\w.])(in|not)(?=[(\[{])': '\1 '
        '\bany\((?:([\w.]+) == (\w+) for \2|(\w+) == ([\w.]+) for \3) in ': '(\1\4 in '
        ' for ': ', for '
        '\b(self|cls)\.(?=[A-Z_]+\b)': ''
      - *common
  javascript:
    comment: &slashes '//.*|/\*(?s:.*?)\*/'
    rewrites:
      - '\.indexOf\((.*?)\) (!==? -1|>= 0|> -1)': .includes(\1)
        '\.indexOf\((.*?)\) (===? -1|< 0)': .includes(\1) == false
        '\.its\(.(\w+).\)': .\1
        '\.should\(.([\w.]+)., ': .should.\1(
        '^expect\.soft\(': expect(
        '^\w+\.(skip|fixme)\(': assertFalse(
      - *common
  go:
    comment: *slashes
    rewrites:
      - '\[\]\w+\{': '{'
        '\((t|s\.T\(\)), ': (
        '^(s|suite|is|require)\.(Require\(\)\.)?': assert.
        '\b([A-Z]\w*[a-z])f\(': \1(
      - *common
  csharp:
    comment: *slashes
    rewrites:
      - ' is \{ StatusCode: ([^{}]*) \}': .StatusCode is (\1)
        ' switch \{ ([^{}=]*) => true, _ => false,? \}': ' is (\1)'
        '(?<=[( ])[a-z]\w*: ': '' # the name of an argument
        ' \| Is\.': .Or.
        ' or ': ' | '
        ' and ': ' & '
        '^(Classic)?Assert\.Contains(<\w+>)?\(': Assert.In( # the item comes first
        '^Assert\.IsLessThan(OrEqualTo)?\(': Assert.Greater\1( # MSTest's bound comes first
        '^Assert\.IsGreaterThan(OrEqualTo)?\(': Assert.Less\1(
        '^(Skip\.If|Assert\.SkipWhen)\(': Assert.False(
        '^(Skip\.IfNot|Assert\.SkipUnless)\(': Assert.True(
        '^Assume\.': Assert.
      - *common
  java:
    comment: *slashes
    rewrites:
      - '^assert (.*?)( : .*)?;$': assert(\1)
        '\bassume(?=[A-Z])': assert
        ' \.(?=\w)': .
        '\.statusCode\((?!\))': .status.is(
      - *common
  rust:
    comment: *slashes
    rewrites:
      - '::': .
        '\b(assert_)?matches!\(': assert_in(
        '\bvec!': ''
        '(?<=\w)!(?=\()': ''
        '(?<=\d)_?[ui](16|32)\b': ''
        '(?<![&\w)])[&*](?=[\w(\[])|(?<=\|)&': ''
        '^let (.*?) = (.*)': \2 is \1
        ' \.(?=\w)': .
        '\bSome(?=\()|(?<=\.code\(\))\.(unwrap\w*|expect)\([^()]*\)': ''
        '\.success\(\)': .exit_code.in(0)
        '(?<=status)\.code\(\)': .exit_code
      - *common
      - '(?<=\()\|\w+\| ': ''
  bash:
    comment: '(?<!\S)#.*|\\\n'
    rewrites:
      - '(^|(?<=[&|!] ))(?:echo|printf|curl) ((?:(?!\|\||&&).)*?) ?\| ?e?grep(?: -[qExwP]+)* (\S+)': '(\2) =~ \3'
        '(^|(?<=[&|!] ))e?grep(?: -[qExwP]+)* (\S+) <<< ?(\S+)': '\3 =~ \2'
        '(?<= =~ )([^\s"'']\S*)': '"\1"'
        '(^|(?<=[&|!] ))(assert )?test |^assert |@(?=\()|\\(?=[()])|;(?= \})': ''
        '\$\?': $exit_code
        ' (!=|-ne) ': ' is not '
        ' (==?|-eq) ': ' is '
        ' -o ': ' || '
        ' -a ': ' && '
        ' -lt ': ' < '
        ' -le ': ' <= '
        ' -gt ': ' > '
        ' -ge ': ' >= '

# Names in a chain of calls that are not the thing under test: `Assert.Equal(a, b)` is about `a`.
libraries: '\w*[aA]ssert\w*|self|t|_|re|chai|expect|slices|Is|Does|Has|\w*Matchers'
# Words of a method's name that do not change its meaning, or (`not`, `or`) whose effect is applied apart.
fillers: [assert, should, to, be, is, are, does, have, and, than, strict, deep, at, not, or]
# What a method means, by its whole name or else by the words that are left of it.
verbs:
  {
    that: subject, expect: subject,
    assert: 'true', 'true': 'true', truthy: 'true', ok: 'true', check: 'true', invariant: 'true', require: 'true',
    ensure: 'true', verify: 'true', all: 'true', every: 'true', allmatch: 'true', onlycontain: 'true', satisfy: 'true',
    'false': 'false', falsy: 'false',
    '': ==, equal: ==, equals: ==, eq: ==, eql: ==, same: ==, equalvalues: ==,
    ne: '!=',
    in: in, oneof: in, anyof: in, elementof: in, either: in, Or: in, or: in,
    contain: contains, contains: contains, include: contains, includes: contains, has: contains, hasitem: contains,
    member: contains, arraycontaining: contains, containequal: contains,
    less: <, below: <, lt: <,
    lessequal: <=, most: <=, lte: <=,
    greater: '>', above: '>', gt: '>',
    greaterequal: '>=', least: '>=', gte: '>=',
    within: between, between: between, inrange: between,
    match: =~, matches: =~, regex: =~, regexp: =~, test: =~,
    as: message, describedas: message, withfailmessage: message,
  }
