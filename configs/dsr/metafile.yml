# Written by tools/write_metafiles.py.
Collections:
- Name: DSR
  README: configs/dsr/README.md
  Paper:
    Title: Deep Structure-Revealed Network for Texture Recognition
Models:
- Name: dsrnet_r18_dtd
  In Collection: DSR
  Config: configs/dsr/dsrnet_r18_dtd.py
  Results:
  - Task: Image Classification
    Dataset: DTD
    Metrics: {}
- Name: dsrnet_r18_fmd
  In Collection: DSR
  Config: configs/dsr/dsrnet_r18_fmd.py
  Results:
  - Task: Image Classification
    Dataset: FMD
    Metrics: {}
- Name: dsrnet_r18_gtos-mobile
  In Collection: DSR
  Config: configs/dsr/dsrnet_r18_gtos-mobile.py
  Results:
  - Task: Image Classification
    Dataset: GTOSMobile
    Metrics: {}
- Name: dsrnet_r18_gtos
  In Collection: DSR
  Config: configs/dsr/dsrnet_r18_gtos.py
  Results:
  - Task: Image Classification
    Dataset: GTOS
    Metrics: {}
- Name: dsrnet_r18_kth
  In Collection: DSR
  Config: configs/dsr/dsrnet_r18_kth.py
  Results:
  - Task: Image Classification
    Dataset: KTHTIPS2b
    Metrics: {}
- Name: dsrnet_r18_minc
  In Collection: DSR
  Config: configs/dsr/dsrnet_r18_minc.py
  Results:
  - Task: Image Classification
    Dataset: MINC2500
    Metrics: {}
- Name: dsrnet_r50_cars
  In Collection: DSR
  Config: configs/dsr/dsrnet_r50_cars.py
  Results:
  - Task: Image Classification
    Dataset: StanfordCars
    Metrics: {}
- Name: dsrnet_r50_cub
  In Collection: DSR
  Config: configs/dsr/dsrnet_r50_cub.py
  Results:
  - Task: Image Classification
    Dataset: CUB
    Metrics: {}
- Name: dsrnet_r50_dtd
  In Collection: DSR
  Config: configs/dsr/dsrnet_r50_dtd.py
  Results:
  - Task: Image Classification
    Dataset: DTD
    Metrics: {}
- Name: dsrnet_r50_fmd
  In Collection: DSR
  Config: configs/dsr/dsrnet_r50_fmd.py
  Results:
  - Task: Image Classification
    Dataset: FMD
    Metrics: {}
- Name: dsrnet_r50_gtos-mobile
  In Collection: DSR
  Config: configs/dsr/dsrnet_r50_gtos-mobile.py
  Results:
  - Task: Image Classification
    Dataset: GTOSMobile
    Metrics: {}
- Name: dsrnet_r50_gtos
  In Collection: DSR
  Config: configs/dsr/dsrnet_r50_gtos.py
  Results:
  - Task: Image Classification
    Dataset: GTOS
    Metrics: {}
- Name: dsrnet_r50_kth
  In Collection: DSR
  Config: configs/dsr/dsrnet_r50_kth.py
  Results:
  - Task: Image Classification
    Dataset: KTHTIPS2b
    Metrics: {}
- Name: dsrnet_r50_minc
  In Collection: DSR
  Config: configs/dsr/dsrnet_r50_minc.py
  Results:
  - Task: Image Classification
    Dataset: MINC2500
    Metrics: {}
- Name: dsrnet_vgg19_dtd
  In Collection: DSR
  Config: configs/dsr/dsrnet_vgg19_dtd.py
  Results:
  - Task: Image Classification
    Dataset: DTD
    Metrics: {}
- Name: dsrnet_vgg19_fmd
  In Collection: DSR
  Config: configs/dsr/dsrnet_vgg19_fmd.py
  Results:
  - Task: Image Classification
    Dataset: FMD
    Metrics: {}
- Name: dsrnet_vgg19_gtos-mobile
  In Collection: DSR
  Config: configs/dsr/dsrnet_vgg19_gtos-mobile.py
  Results:
  - Task: Image Classification
    Dataset: GTOSMobile
    Metrics: {}
- Name: dsrnet_vgg19_gtos
  In Collection: DSR
  Config: configs/dsr/dsrnet_vgg19_gtos.py
  Results:
  - Task: Image Classification
    Dataset: GTOS
    Metrics: {}
- Name: dsrnet_vgg19_kth
  In Collection: DSR
  Config: configs/dsr/dsrnet_vgg19_kth.py
  Results:
  - Task: Image Classification
    Dataset: KTHTIPS2b
    Metrics: {}
- Name: dsrnet_vgg19_minc
  In Collection: DSR
  Config: configs/dsr/dsrnet_vgg19_minc.py
  Results:
  - Task: Image Classification
    Dataset: MINC2500
    Metrics: {}
- Name: encnet_r50-v1c_dsr_ade20k
  In Collection: DSR
  Config: configs/dsr/encnet_r50-v1c_dsr_ade20k.py
  Results:
  - Task: Semantic Segmentation
    Dataset: ADE20K
    Metrics: {}
- Name: encnet_r50_dsr_ade20k
  In Collection: DSR
  Config: configs/dsr/encnet_r50_dsr_ade20k.py
  Results:
  - Task: Semantic Segmentation
    Dataset: ADE20K
    Metrics: {}
- Name: pspnet_r18-c4_dsr_camvid
  In Collection: DSR
  Config: configs/dsr/pspnet_r18-c4_dsr_camvid.py
  Results:
  - Task: Semantic Segmentation
    Dataset: CamVid
    Metrics: {}
- Name: pspnet_r50-v1c_dsr_ade20k
  In Collection: DSR
  Config: configs/dsr/pspnet_r50-v1c_dsr_ade20k.py
  Results:
  - Task: Semantic Segmentation
    Dataset: ADE20K
    Metrics: {}
- Name: pspnet_r50_dsr_ade20k
  In Collection: DSR
  Config: configs/dsr/pspnet_r50_dsr_ade20k.py
  Results:
  - Task: Semantic Segmentation
    Dataset: ADE20K
    Metrics: {}
- Name: pspnet_tiny_dsr_mosaics
  In Collection: DSR
  Config: configs/dsr/pspnet_tiny_dsr_mosaics.py
  Results:
  - Task: Semantic Segmentation
    Dataset: TextureMosaics
    Metrics: {}
