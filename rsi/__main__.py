from rsi.cli.main import main

main()
