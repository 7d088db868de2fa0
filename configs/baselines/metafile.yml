# Written by tools/write_metafiles.py.
Collections:
- Name: Texture baselines
  README: configs/baselines/README.md
Models:
- Name: bilinear_r18_dtd
  In Collection: Texture baselines
  Config: configs/baselines/bilinear_r18_dtd.py
  Results:
  - Task: Image Classification
    Dataset: DTD
    Metrics: {}
- Name: bilinear_r18_fmd
  In Collection: Texture baselines
  Config: configs/baselines/bilinear_r18_fmd.py
  Results:
  - Task: Image Classification
    Dataset: FMD
    Metrics: {}
- Name: bilinear_r18_gtos-mobile
  In Collection: Texture baselines
  Config: configs/baselines/bilinear_r18_gtos-mobile.py
  Results:
  - Task: Image Classification
    Dataset: GTOSMobile
    Metrics: {}
- Name: bilinear_r18_gtos
  In Collection: Texture baselines
  Config: configs/baselines/bilinear_r18_gtos.py
  Results:
  - Task: Image Classification
    Dataset: GTOS
    Metrics: {}
- Name: bilinear_r18_kth
  In Collection: Texture baselines
  Config: configs/baselines/bilinear_r18_kth.py
  Results:
  - Task: Image Classification
    Dataset: KTHTIPS2b
    Metrics: {}
- Name: bilinear_r18_minc
  In Collection: Texture baselines
  Config: configs/baselines/bilinear_r18_minc.py
  Results:
  - Task: Image Classification
    Dataset: MINC2500
    Metrics: {}
- Name: bilinear_r50_dtd
  In Collection: Texture baselines
  Config: configs/baselines/bilinear_r50_dtd.py
  Results:
  - Task: Image Classification
    Dataset: DTD
    Metrics: {}
- Name: bilinear_r50_fmd
  In Collection: Texture baselines
  Config: configs/baselines/bilinear_r50_fmd.py
  Results:
  - Task: Image Classification
    Dataset: FMD
    Metrics: {}
- Name: bilinear_r50_gtos-mobile
  In Collection: Texture baselines
  Config: configs/baselines/bilinear_r50_gtos-mobile.py
  Results:
  - Task: Image Classification
    Dataset: GTOSMobile
    Metrics: {}
- Name: bilinear_r50_gtos
  In Collection: Texture baselines
  Config: configs/baselines/bilinear_r50_gtos.py
  Results:
  - Task: Image Classification
    Dataset: GTOS
    Metrics: {}
- Name: bilinear_r50_kth
  In Collection: Texture baselines
  Config: configs/baselines/bilinear_r50_kth.py
  Results:
  - Task: Image Classification
    Dataset: KTHTIPS2b
    Metrics: {}
- Name: bilinear_r50_minc
  In Collection: Texture baselines
  Config: configs/baselines/bilinear_r50_minc.py
  Results:
  - Task: Image Classification
    Dataset: MINC2500
    Metrics: {}
- Name: deepten_r18_dtd
  In Collection: Texture baselines
  Config: configs/baselines/deepten_r18_dtd.py
  Results:
  - Task: Image Classification
    Dataset: DTD
    Metrics: {}
- Name: deepten_r18_fmd
  In Collection: Texture baselines
  Config: configs/baselines/deepten_r18_fmd.py
  Results:
  - Task: Image Classification
    Dataset: FMD
    Metrics: {}
- Name: deepten_r18_gtos-mobile
  In Collection: Texture baselines
  Config: configs/baselines/deepten_r18_gtos-mobile.py
  Results:
  - Task: Image Classification
    Dataset: GTOSMobile
    Metrics: {}
- Name: deepten_r18_gtos
  In Collection: Texture baselines
  Config: configs/baselines/deepten_r18_gtos.py
  Results:
  - Task: Image Classification
    Dataset: GTOS
    Metrics: {}
- Name: deepten_r18_kth
  In Collection: Texture baselines
  Config: configs/baselines/deepten_r18_kth.py
  Results:
  - Task: Image Classification
    Dataset: KTHTIPS2b
    Metrics: {}
- Name: deepten_r18_minc
  In Collection: Texture baselines
  Config: configs/baselines/deepten_r18_minc.py
  Results:
  - Task: Image Classification
    Dataset: MINC2500
    Metrics: {}
- Name: deepten_r50_dtd
  In Collection: Texture baselines
  Config: configs/baselines/deepten_r50_dtd.py
  Results:
  - Task: Image Classification
    Dataset: DTD
    Metrics: {}
- Name: deepten_r50_fmd
  In Collection: Texture baselines
  Config: configs/baselines/deepten_r50_fmd.py
  Results:
  - Task: Image Classification
    Dataset: FMD
    Metrics: {}
- Name: deepten_r50_gtos-mobile
  In Collection: Texture baselines
  Config: configs/baselines/deepten_r50_gtos-mobile.py
  Results:
  - Task: Image Classification
    Dataset: GTOSMobile
    Metrics: {}
- Name: deepten_r50_gtos
  In Collection: Texture baselines
  Config: configs/baselines/deepten_r50_gtos.py
  Results:
  - Task: Image Classification
    Dataset: GTOS
    Metrics: {}
- Name: deepten_r50_kth
  In Collection: Texture baselines
  Config: configs/baselines/deepten_r50_kth.py
  Results:
  - Task: Image Classification
    Dataset: KTHTIPS2b
    Metrics: {}
- Name: deepten_r50_minc
  In Collection: Texture baselines
  Config: configs/baselines/deepten_r50_minc.py
  Results:
  - Task: Image Classification
    Dataset: MINC2500
    Metrics: {}
- Name: dep_r18_dtd
  In Collection: Texture baselines
  Config: configs/baselines/dep_r18_dtd.py
  Results:
  - Task: Image Classification
    Dataset: DTD
    Metrics: {}
- Name: dep_r18_fmd
  In Collection: Texture baselines
  Config: configs/baselines/dep_r18_fmd.py
  Results:
  - Task: Image Classification
    Dataset: FMD
    Metrics: {}
- Name: dep_r18_gtos-mobile
  In Collection: Texture baselines
  Config: configs/baselines/dep_r18_gtos-mobile.py
  Results:
  - Task: Image Classification
    Dataset: GTOSMobile
    Metrics: {}
- Name: dep_r18_gtos
  In Collection: Texture baselines
  Config: configs/baselines/dep_r18_gtos.py
  Results:
  - Task: Image Classification
    Dataset: GTOS
    Metrics: {}
- Name: dep_r18_kth
  In Collection: Texture baselines
  Config: configs/baselines/dep_r18_kth.py
  Results:
  - Task: Image Classification
    Dataset: KTHTIPS2b
    Metrics: {}
- Name: dep_r18_minc
  In Collection: Texture baselines
  Config: configs/baselines/dep_r18_minc.py
  Results:
  - Task: Image Classification
    Dataset: MINC2500
    Metrics: {}
- Name: dep_r50_dtd
  In Collection: Texture baselines
  Config: configs/baselines/dep_r50_dtd.py
  Results:
  - Task: Image Classification
    Dataset: DTD
    Metrics: {}
- Name: dep_r50_fmd
  In Collection: Texture baselines
  Config: configs/baselines/dep_r50_fmd.py
  Results:
  - Task: Image Classification
    Dataset: FMD
    Metrics: {}
- Name: dep_r50_gtos-mobile
  In Collection: Texture baselines
  Config: configs/baselines/dep_r50_gtos-mobile.py
  Results:
  - Task: Image Classification
    Dataset: GTOSMobile
    Metrics: {}
- Name: dep_r50_gtos
  In Collection: Texture baselines
  Config: configs/baselines/dep_r50_gtos.py
  Results:
  - Task: Image Classification
    Dataset: GTOS
    Metrics: {}
- Name: dep_r50_kth
  In Collection: Texture baselines
  Config: configs/baselines/dep_r50_kth.py
  Results:
  - Task: Image Classification
    Dataset: KTHTIPS2b
    Metrics: {}
- Name: dep_r50_minc
  In Collection: Texture baselines
  Config: configs/baselines/dep_r50_minc.py
  Results:
  - Task: Image Classification
    Dataset: MINC2500
    Metrics: {}
- Name: encnet_r50-v1c_ade20k
  In Collection: Texture baselines
  Config: configs/baselines/encnet_r50-v1c_ade20k.py
  Results:
  - Task: Semantic Segmentation
    Dataset: ADE20K
    Metrics: {}
- Name: encnet_r50_ade20k
  In Collection: Texture baselines
  Config: configs/baselines/encnet_r50_ade20k.py
  Results:
  - Task: Semantic Segmentation
    Dataset: ADE20K
    Metrics: {}
- Name: gap_r18_dtd
  In Collection: Texture baselines
  Config: configs/baselines/gap_r18_dtd.py
  Results:
  - Task: Image Classification
    Dataset: DTD
    Metrics: {}
- Name: gap_r18_fmd
  In Collection: Texture baselines
  Config: configs/baselines/gap_r18_fmd.py
  Results:
  - Task: Image Classification
    Dataset: FMD
    Metrics: {}
- Name: gap_r18_gtos-mobile
  In Collection: Texture baselines
  Config: configs/baselines/gap_r18_gtos-mobile.py
  Results:
  - Task: Image Classification
    Dataset: GTOSMobile
    Metrics: {}
- Name: gap_r18_gtos
  In Collection: Texture baselines
  Config: configs/baselines/gap_r18_gtos.py
  Results:
  - Task: Image Classification
    Dataset: GTOS
    Metrics: {}
- Name: gap_r18_kth
  In Collection: Texture baselines
  Config: configs/baselines/gap_r18_kth.py
  Results:
  - Task: Image Classification
    Dataset: KTHTIPS2b
    Metrics: {}
- Name: gap_r18_minc
  In Collection: Texture baselines
  Config: configs/baselines/gap_r18_minc.py
  Results:
  - Task: Image Classification
    Dataset: MINC2500
    Metrics: {}
- Name: gap_r50_cars
  In Collection: Texture baselines
  Config: configs/baselines/gap_r50_cars.py
  Results:
  - Task: Image Classification
    Dataset: StanfordCars
    Metrics: {}
- Name: gap_r50_cub
  In Collection: Texture baselines
  Config: configs/baselines/gap_r50_cub.py
  Results:
  - Task: Image Classification
    Dataset: CUB
    Metrics: {}
- Name: gap_r50_dtd
  In Collection: Texture baselines
  Config: configs/baselines/gap_r50_dtd.py
  Results:
  - Task: Image Classification
    Dataset: DTD
    Metrics: {}
- Name: gap_r50_fmd
  In Collection: Texture baselines
  Config: configs/baselines/gap_r50_fmd.py
  Results:
  - Task: Image Classification
    Dataset: FMD
    Metrics: {}
- Name: gap_r50_gtos-mobile
  In Collection: Texture baselines
  Config: configs/baselines/gap_r50_gtos-mobile.py
  Results:
  - Task: Image Classification
    Dataset: GTOSMobile
    Metrics: {}
- Name: gap_r50_gtos
  In Collection: Texture baselines
  Config: configs/baselines/gap_r50_gtos.py
  Results:
  - Task: Image Classification
    Dataset: GTOS
    Metrics: {}
- Name: gap_r50_kth
  In Collection: Texture baselines
  Config: configs/baselines/gap_r50_kth.py
  Results:
  - Task: Image Classification
    Dataset: KTHTIPS2b
    Metrics: {}
- Name: gap_r50_minc
  In Collection: Texture baselines
  Config: configs/baselines/gap_r50_minc.py
  Results:
  - Task: Image Classification
    Dataset: MINC2500
    Metrics: {}
- Name: gap_vgg19_dtd
  In Collection: Texture baselines
  Config: configs/baselines/gap_vgg19_dtd.py
  Results:
  - Task: Image Classification
    Dataset: DTD
    Metrics: {}
- Name: gap_vgg19_fmd
  In Collection: Texture baselines
  Config: configs/baselines/gap_vgg19_fmd.py
  Results:
  - Task: Image Classification
    Dataset: FMD
    Metrics: {}
- Name: gap_vgg19_gtos-mobile
  In Collection: Texture baselines
  Config: configs/baselines/gap_vgg19_gtos-mobile.py
  Results:
  - Task: Image Classification
    Dataset: GTOSMobile
    Metrics: {}
- Name: gap_vgg19_gtos
  In Collection: Texture baselines
  Config: configs/baselines/gap_vgg19_gtos.py
  Results:
  - Task: Image Classification
    Dataset: GTOS
    Metrics: {}
- Name: gap_vgg19_kth
  In Collection: Texture baselines
  Config: configs/baselines/gap_vgg19_kth.py
  Results:
  - Task: Image Classification
    Dataset: KTHTIPS2b
    Metrics: {}
- Name: gap_vgg19_minc
  In Collection: Texture baselines
  Config: configs/baselines/gap_vgg19_minc.py
  Results:
  - Task: Image Classification
    Dataset: MINC2500
    Metrics: {}
- Name: histnet_r18_dtd
  In Collection: Texture baselines
  Config: configs/baselines/histnet_r18_dtd.py
  Results:
  - Task: Image Classification
    Dataset: DTD
    Metrics: {}
- Name: histnet_r18_fmd
  In Collection: Texture baselines
  Config: configs/baselines/histnet_r18_fmd.py
  Results:
  - Task: Image Classification
    Dataset: FMD
    Metrics: {}
- Name: histnet_r18_gtos-mobile
  In Collection: Texture baselines
  Config: configs/baselines/histnet_r18_gtos-mobile.py
  Results:
  - Task: Image Classification
    Dataset: GTOSMobile
    Metrics: {}
- Name: histnet_r18_gtos
  In Collection: Texture baselines
  Config: configs/baselines/histnet_r18_gtos.py
  Results:
  - Task: Image Classification
    Dataset: GTOS
    Metrics: {}
- Name: histnet_r18_kth
  In Collection: Texture baselines
  Config: configs/baselines/histnet_r18_kth.py
  Results:
  - Task: Image Classification
    Dataset: KTHTIPS2b
    Metrics: {}
- Name: histnet_r18_minc
  In Collection: Texture baselines
  Config: configs/baselines/histnet_r18_minc.py
  Results:
  - Task: Image Classification
    Dataset: MINC2500
    Metrics: {}
- Name: histnet_r50_dtd
  In Collection: Texture baselines
  Config: configs/baselines/histnet_r50_dtd.py
  Results:
  - Task: Image Classification
    Dataset: DTD
    Metrics: {}
- Name: histnet_r50_fmd
  In Collection: Texture baselines
  Config: configs/baselines/histnet_r50_fmd.py
  Results:
  - Task: Image Classification
    Dataset: FMD
    Metrics: {}
- Name: histnet_r50_gtos-mobile
  In Collection: Texture baselines
  Config: configs/baselines/histnet_r50_gtos-mobile.py
  Results:
  - Task: Image Classification
    Dataset: GTOSMobile
    Metrics: {}
- Name: histnet_r50_gtos
  In Collection: Texture baselines
  Config: configs/baselines/histnet_r50_gtos.py
  Results:
  - Task: Image Classification
    Dataset: GTOS
    Metrics: {}
- Name: histnet_r50_kth
  In Collection: Texture baselines
  Config: configs/baselines/histnet_r50_kth.py
  Results:
  - Task: Image Classification
    Dataset: KTHTIPS2b
    Metrics: {}
- Name: histnet_r50_minc
  In Collection: Texture baselines
  Config: configs/baselines/histnet_r50_minc.py
  Results:
  - Task: Image Classification
    Dataset: MINC2500
    Metrics: {}
- Name: pspnet_r18-c4_camvid
  In Collection: Texture baselines
  Config: configs/baselines/pspnet_r18-c4_camvid.py
  Results:
  - Task: Semantic Segmentation
    Dataset: CamVid
    Metrics: {}
- Name: pspnet_r50-v1c_ade20k
  In Collection: Texture baselines
  Config: configs/baselines/pspnet_r50-v1c_ade20k.py
  Results:
  - Task: Semantic Segmentation
    Dataset: ADE20K
    Metrics: {}
- Name: pspnet_r50_ade20k
  In Collection: Texture baselines
  Config: configs/baselines/pspnet_r50_ade20k.py
  Results:
  - Task: Semantic Segmentation
    Dataset: ADE20K
    Metrics: {}
- Name: pspnet_tiny_mosaics
  In Collection: Texture baselines
  Config: configs/baselines/pspnet_tiny_mosaics.py
  Results:
  - Task: Semantic Segmentation
    Dataset: TextureMosaics
    Metrics: {}
