from shellproof.cli.app import main

main()
