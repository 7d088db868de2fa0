from mmtex.cli.main import run_as_program

raise SystemExit(run_as_program())
