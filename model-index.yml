Import:
  - configs/baselines/metafile.yml
  - configs/classnet/metafile.yml
  - configs/dsr/metafile.yml
