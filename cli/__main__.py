from asprl.cli.main import main

main()
