from tilesmith.program import main

main()
