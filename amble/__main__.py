from amble.cli.main import main

main()
