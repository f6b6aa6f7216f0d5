report:
  description: Report on {topic}.
  expected_output: One page.
  agent: reporter
