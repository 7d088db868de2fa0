# Written by tools/write_metafiles.py.
Collections:
- Name: DetailRefiner
  README: configs/refiner/README.md
Models:
- Name: encnet_r50_refiner_ade20k
  In Collection: DetailRefiner
  Config: configs/refiner/encnet_r50_refiner_ade20k.py
  Results:
  - Task: Semantic Segmentation
    Dataset: ADE20K
    Metrics: {}
- Name: pspnet_r18-c4_refiner_camvid
  In Collection: DetailRefiner
  Config: configs/refiner/pspnet_r18-c4_refiner_camvid.py
  Results:
  - Task: Semantic Segmentation
    Dataset: CamVid
    Metrics: {}
- Name: pspnet_r50_refiner_ade20k
  In Collection: DetailRefiner
  Config: configs/refiner/pspnet_r50_refiner_ade20k.py
  Results:
  - Task: Semantic Segmentation
    Dataset: ADE20K
    Metrics: {}
