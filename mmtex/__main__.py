from mmtex.cli.main import main

raise SystemExit(main())
