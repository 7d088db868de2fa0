Collections:
  - Name: Texture baselines
    README: configs/baselines/README.md

Models:
  - Name: bilinear_r18_dtd
    In Collection: Texture baselines
    Config: configs/baselines/bilinear_r18_dtd.py
  - Name: bilinear_r18_fmd
    In Collection: Texture baselines
    Config: configs/baselines/bilinear_r18_fmd.py
  - Name: bilinear_r18_gtos-mobile
    In Collection: Texture baselines
    Config: configs/baselines/bilinear_r18_gtos-mobile.py
  - Name: bilinear_r18_gtos
    In Collection: Texture baselines
    Config: configs/baselines/bilinear_r18_gtos.py
  - Name: bilinear_r18_kth
    In Collection: Texture baselines
    Config: configs/baselines/bilinear_r18_kth.py
  - Name: bilinear_r18_minc
    In Collection: Texture baselines
    Config: configs/baselines/bilinear_r18_minc.py
  - Name: bilinear_r50_dtd
    In Collection: Texture baselines
    Config: configs/baselines/bilinear_r50_dtd.py
  - Name: bilinear_r50_fmd
    In Collection: Texture baselines
    Config: configs/baselines/bilinear_r50_fmd.py
  - Name: bilinear_r50_gtos-mobile
    In Collection: Texture baselines
    Config: configs/baselines/bilinear_r50_gtos-mobile.py
  - Name: bilinear_r50_gtos
    In Collection: Texture baselines
    Config: configs/baselines/bilinear_r50_gtos.py
  - Name: bilinear_r50_kth
    In Collection: Texture baselines
    Config: configs/baselines/bilinear_r50_kth.py
  - Name: bilinear_r50_minc
    In Collection: Texture baselines
    Config: configs/baselines/bilinear_r50_minc.py
  - Name: deepten_r18_dtd
    In Collection: Texture baselines
    Config: configs/baselines/deepten_r18_dtd.py
  - Name: deepten_r18_fmd
    In Collection: Texture baselines
    Config: configs/baselines/deepten_r18_fmd.py
  - Name: deepten_r18_gtos-mobile
    In Collection: Texture baselines
    Config: configs/baselines/deepten_r18_gtos-mobile.py
  - Name: deepten_r18_gtos
    In Collection: Texture baselines
    Config: configs/baselines/deepten_r18_gtos.py
  - Name: deepten_r18_kth
    In Collection: Texture baselines
    Config: configs/baselines/deepten_r18_kth.py
  - Name: deepten_r18_minc
    In Collection: Texture baselines
    Config: configs/baselines/deepten_r18_minc.py
  - Name: deepten_r50_dtd
    In Collection: Texture baselines
    Config: configs/baselines/deepten_r50_dtd.py
  - Name: deepten_r50_fmd
    In Collection: Texture baselines
    Config: configs/baselines/deepten_r50_fmd.py
  - Name: deepten_r50_gtos-mobile
    In Collection: Texture baselines
    Config: configs/baselines/deepten_r50_gtos-mobile.py
  - Name: deepten_r50_gtos
    In Collection: Texture baselines
    Config: configs/baselines/deepten_r50_gtos.py
  - Name: deepten_r50_kth
    In Collection: Texture baselines
    Config: configs/baselines/deepten_r50_kth.py
  - Name: deepten_r50_minc
    In Collection: Texture baselines
    Config: configs/baselines/deepten_r50_minc.py
  - Name: dep_r18_dtd
    In Collection: Texture baselines
    Config: configs/baselines/dep_r18_dtd.py
  - Name: dep_r18_fmd
    In Collection: Texture baselines
    Config: configs/baselines/dep_r18_fmd.py
  - Name: dep_r18_gtos-mobile
    In Collection: Texture baselines
    Config: configs/baselines/dep_r18_gtos-mobile.py
  - Name: dep_r18_gtos
    In Collection: Texture baselines
    Config: configs/baselines/dep_r18_gtos.py
  - Name: dep_r18_kth
    In Collection: Texture baselines
    Config: configs/baselines/dep_r18_kth.py
  - Name: dep_r18_minc
    In Collection: Texture baselines
    Config: configs/baselines/dep_r18_minc.py
  - Name: dep_r50_dtd
    In Collection: Texture baselines
    Config: configs/baselines/dep_r50_dtd.py
  - Name: dep_r50_fmd
    In Collection: Texture baselines
    Config: configs/baselines/dep_r50_fmd.py
  - Name: dep_r50_gtos-mobile
    In Collection: Texture baselines
    Config: configs/baselines/dep_r50_gtos-mobile.py
  - Name: dep_r50_gtos
    In Collection: Texture baselines
    Config: configs/baselines/dep_r50_gtos.py
  - Name: dep_r50_kth
    In Collection: Texture baselines
    Config: configs/baselines/dep_r50_kth.py
  - Name: dep_r50_minc
    In Collection: Texture baselines
    Config: configs/baselines/dep_r50_minc.py
  - Name: encnet_r50-v1c_ade20k
    In Collection: Texture baselines
    Config: configs/baselines/encnet_r50-v1c_ade20k.py
  - Name: encnet_r50_ade20k
    In Collection: Texture baselines
    Config: configs/baselines/encnet_r50_ade20k.py
  - Name: gap_r18_dtd
    In Collection: Texture baselines
    Config: configs/baselines/gap_r18_dtd.py
  - Name: gap_r18_fmd
    In Collection: Texture baselines
    Config: configs/baselines/gap_r18_fmd.py
  - Name: gap_r18_gtos-mobile
    In Collection: Texture baselines
    Config: configs/baselines/gap_r18_gtos-mobile.py
  - Name: gap_r18_gtos
    In Collection: Texture baselines
    Config: configs/baselines/gap_r18_gtos.py
  - Name: gap_r18_kth
    In Collection: Texture baselines
    Config: configs/baselines/gap_r18_kth.py
  - Name: gap_r18_minc
    In Collection: Texture baselines
    Config: configs/baselines/gap_r18_minc.py
  - Name: gap_r50_cars
    In Collection: Texture baselines
    Config: configs/baselines/gap_r50_cars.py
  - Name: gap_r50_cub
    In Collection: Texture baselines
    Config: configs/baselines/gap_r50_cub.py
  - Name: gap_r50_dtd
    In Collection: Texture baselines
    Config: configs/baselines/gap_r50_dtd.py
  - Name: gap_r50_fmd
    In Collection: Texture baselines
    Config: configs/baselines/gap_r50_fmd.py
  - Name: gap_r50_gtos-mobile
    In Collection: Texture baselines
    Config: configs/baselines/gap_r50_gtos-mobile.py
  - Name: gap_r50_gtos
    In Collection: Texture baselines
    Config: configs/baselines/gap_r50_gtos.py
  - Name: gap_r50_kth
    In Collection: Texture baselines
    Config: configs/baselines/gap_r50_kth.py
  - Name: gap_r50_minc
    In Collection: Texture baselines
    Config: configs/baselines/gap_r50_minc.py
  - Name: gap_vgg19_dtd
    In Collection: Texture baselines
    Config: configs/baselines/gap_vgg19_dtd.py
  - Name: gap_vgg19_fmd
    In Collection: Texture baselines
    Config: configs/baselines/gap_vgg19_fmd.py
  - Name: gap_vgg19_gtos-mobile
    In Collection: Texture baselines
    Config: configs/baselines/gap_vgg19_gtos-mobile.py
  - Name: gap_vgg19_gtos
    In Collection: Texture baselines
    Config: configs/baselines/gap_vgg19_gtos.py
  - Name: gap_vgg19_kth
    In Collection: Texture baselines
    Config: configs/baselines/gap_vgg19_kth.py
  - Name: gap_vgg19_minc
    In Collection: Texture baselines
    Config: configs/baselines/gap_vgg19_minc.py
  - Name: histnet_r18_dtd
    In Collection: Texture baselines
    Config: configs/baselines/histnet_r18_dtd.py
  - Name: histnet_r18_fmd
    In Collection: Texture baselines
    Config: configs/baselines/histnet_r18_fmd.py
  - Name: histnet_r18_gtos-mobile
    In Collection: Texture baselines
    Config: configs/baselines/histnet_r18_gtos-mobile.py
  - Name: histnet_r18_gtos
    In Collection: Texture baselines
    Config: configs/baselines/histnet_r18_gtos.py
  - Name: histnet_r18_kth
    In Collection: Texture baselines
    Config: configs/baselines/histnet_r18_kth.py
  - Name: histnet_r18_minc
    In Collection: Texture baselines
    Config: configs/baselines/histnet_r18_minc.py
  - Name: histnet_r50_dtd
    In Collection: Texture baselines
    Config: configs/baselines/histnet_r50_dtd.py
  - Name: histnet_r50_fmd
    In Collection: Texture baselines
    Config: configs/baselines/histnet_r50_fmd.py
  - Name: histnet_r50_gtos-mobile
    In Collection: Texture baselines
    Config: configs/baselines/histnet_r50_gtos-mobile.py
  - Name: histnet_r50_gtos
    In Collection: Texture baselines
    Config: configs/baselines/histnet_r50_gtos.py
  - Name: histnet_r50_kth
    In Collection: Texture baselines
    Config: configs/baselines/histnet_r50_kth.py
  - Name: histnet_r50_minc
    In Collection: Texture baselines
    Config: configs/baselines/histnet_r50_minc.py
  - Name: pspnet_r50-v1c_ade20k
    In Collection: Texture baselines
    Config: configs/baselines/pspnet_r50-v1c_ade20k.py
  - Name: pspnet_r50_ade20k
    In Collection: Texture baselines
    Config: configs/baselines/pspnet_r50_ade20k.py
  - Name: pspnet_tiny_mosaics
    In Collection: Texture baselines
    Config: configs/baselines/pspnet_tiny_mosaics.py
