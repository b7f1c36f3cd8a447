from ccf.cli import main

main(prog_name="ccf")
