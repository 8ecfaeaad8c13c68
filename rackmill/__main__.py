from rackmill.cli import main

main()
