"""One module for each command or command group. `onoma.cli.registry` lists them."""
