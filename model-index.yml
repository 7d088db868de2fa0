# Written by tools/write_metafiles.py.
Import:
- configs/baselines/metafile.yml
- configs/classnet/metafile.yml
- configs/dsr/metafile.yml
- configs/refiner/metafile.yml
