from capsrel.cli import main

main(prog_name="capsrel")
