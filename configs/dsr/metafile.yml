Collections:
  - Name: DSR
    README: configs/dsr/README.md
    Paper:
      Title: Deep Structure-Revealed Network for Texture Recognition

Models:
  - Name: dsrnet_r18_dtd
    In Collection: DSR
    Config: configs/dsr/dsrnet_r18_dtd.py
  - Name: dsrnet_r18_fmd
    In Collection: DSR
    Config: configs/dsr/dsrnet_r18_fmd.py
  - Name: dsrnet_r18_gtos-mobile
    In Collection: DSR
    Config: configs/dsr/dsrnet_r18_gtos-mobile.py
  - Name: dsrnet_r18_gtos
    In Collection: DSR
    Config: configs/dsr/dsrnet_r18_gtos.py
  - Name: dsrnet_r18_kth
    In Collection: DSR
    Config: configs/dsr/dsrnet_r18_kth.py
  - Name: dsrnet_r18_minc
    In Collection: DSR
    Config: configs/dsr/dsrnet_r18_minc.py
  - Name: dsrnet_r50_cars
    In Collection: DSR
    Config: configs/dsr/dsrnet_r50_cars.py
  - Name: dsrnet_r50_cub
    In Collection: DSR
    Config: configs/dsr/dsrnet_r50_cub.py
  - Name: dsrnet_r50_dtd
    In Collection: DSR
    Config: configs/dsr/dsrnet_r50_dtd.py
  - Name: dsrnet_r50_fmd
    In Collection: DSR
    Config: configs/dsr/dsrnet_r50_fmd.py
  - Name: dsrnet_r50_gtos-mobile
    In Collection: DSR
    Config: configs/dsr/dsrnet_r50_gtos-mobile.py
  - Name: dsrnet_r50_gtos
    In Collection: DSR
    Config: configs/dsr/dsrnet_r50_gtos.py
  - Name: dsrnet_r50_kth
    In Collection: DSR
    Config: configs/dsr/dsrnet_r50_kth.py
  - Name: dsrnet_r50_minc
    In Collection: DSR
    Config: configs/dsr/dsrnet_r50_minc.py
  - Name: dsrnet_vgg19_dtd
    In Collection: DSR
    Config: configs/dsr/dsrnet_vgg19_dtd.py
  - Name: dsrnet_vgg19_fmd
    In Collection: DSR
    Config: configs/dsr/dsrnet_vgg19_fmd.py
  - Name: dsrnet_vgg19_gtos-mobile
    In Collection: DSR
    Config: configs/dsr/dsrnet_vgg19_gtos-mobile.py
  - Name: dsrnet_vgg19_gtos
    In Collection: DSR
    Config: configs/dsr/dsrnet_vgg19_gtos.py
  - Name: dsrnet_vgg19_kth
    In Collection: DSR
    Config: configs/dsr/dsrnet_vgg19_kth.py
  - Name: dsrnet_vgg19_minc
    In Collection: DSR
    Config: configs/dsr/dsrnet_vgg19_minc.py
  - Name: encnet_r50-v1c_dsr_ade20k
    In Collection: DSR
    Config: configs/dsr/encnet_r50-v1c_dsr_ade20k.py
  - Name: encnet_r50_dsr_ade20k
    In Collection: DSR
    Config: configs/dsr/encnet_r50_dsr_ade20k.py
  - Name: pspnet_r50-v1c_dsr_ade20k
    In Collection: DSR
    Config: configs/dsr/pspnet_r50-v1c_dsr_ade20k.py
  - Name: pspnet_r50_dsr_ade20k
    In Collection: DSR
    Config: configs/dsr/pspnet_r50_dsr_ade20k.py
  - Name: pspnet_tiny_dsr_mosaics
    In Collection: DSR
    Config: configs/dsr/pspnet_tiny_dsr_mosaics.py
