"""One module per command: its docstring is the help, with `add_arguments(parser)` and `run(arguments)`.

Every module is imported to print the help, so heavy imports belong inside `run`.
"""
