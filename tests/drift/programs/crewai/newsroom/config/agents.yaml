reporter:
  role: >
    {topic} reporter
  goal: Find out what happened
  backstory: You check every claim twice.
  llm: anthropic/claude-sonnet-4-6
  allow_delegation: true
editor:
  role: Editor
  goal: Make it short
  backstory: You cut adjectives.
  llm: anthropic/claude-sonnet-4-6
