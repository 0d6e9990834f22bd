function:
  any: [{kind: arrow_function}, {kind: function_expression}]
