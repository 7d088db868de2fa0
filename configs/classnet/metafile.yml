# Written by tools/write_metafiles.py.
Collections:
- Name: CLASSNet
  README: configs/classnet/README.md
  Paper:
    Title: Deep Texture Recognition via Exploiting Cross-Layer Statistical Self-Similarity
Models:
- Name: classnet_r18_dsr_dtd
  In Collection: CLASSNet
  Config: configs/classnet/classnet_r18_dsr_dtd.py
  Results:
  - Task: Image Classification
    Dataset: DTD
    Metrics: {}
- Name: classnet_r18_dsr_fmd
  In Collection: CLASSNet
  Config: configs/classnet/classnet_r18_dsr_fmd.py
  Results:
  - Task: Image Classification
    Dataset: FMD
    Metrics: {}
- Name: classnet_r18_dsr_gtos-mobile
  In Collection: CLASSNet
  Config: configs/classnet/classnet_r18_dsr_gtos-mobile.py
  Results:
  - Task: Image Classification
    Dataset: GTOSMobile
    Metrics: {}
- Name: classnet_r18_dsr_gtos
  In Collection: CLASSNet
  Config: configs/classnet/classnet_r18_dsr_gtos.py
  Results:
  - Task: Image Classification
    Dataset: GTOS
    Metrics: {}
- Name: classnet_r18_dsr_kth
  In Collection: CLASSNet
  Config: configs/classnet/classnet_r18_dsr_kth.py
  Results:
  - Task: Image Classification
    Dataset: KTHTIPS2b
    Metrics: {}
- Name: classnet_r18_dsr_minc
  In Collection: CLASSNet
  Config: configs/classnet/classnet_r18_dsr_minc.py
  Results:
  - Task: Image Classification
    Dataset: MINC2500
    Metrics: {}
- Name: classnet_r18_dtd
  In Collection: CLASSNet
  Config: configs/classnet/classnet_r18_dtd.py
  Results:
  - Task: Image Classification
    Dataset: DTD
    Metrics: {}
- Name: classnet_r18_fmd
  In Collection: CLASSNet
  Config: configs/classnet/classnet_r18_fmd.py
  Results:
  - Task: Image Classification
    Dataset: FMD
    Metrics: {}
- Name: classnet_r18_gtos-mobile
  In Collection: CLASSNet
  Config: configs/classnet/classnet_r18_gtos-mobile.py
  Results:
  - Task: Image Classification
    Dataset: GTOSMobile
    Metrics: {}
- Name: classnet_r18_gtos
  In Collection: CLASSNet
  Config: configs/classnet/classnet_r18_gtos.py
  Results:
  - Task: Image Classification
    Dataset: GTOS
    Metrics: {}
- Name: classnet_r18_kth
  In Collection: CLASSNet
  Config: configs/classnet/classnet_r18_kth.py
  Results:
  - Task: Image Classification
    Dataset: KTHTIPS2b
    Metrics: {}
- Name: classnet_r18_minc
  In Collection: CLASSNet
  Config: configs/classnet/classnet_r18_minc.py
  Results:
  - Task: Image Classification
    Dataset: MINC2500
    Metrics: {}
- Name: classnet_r50_dsr_dtd
  In Collection: CLASSNet
  Config: configs/classnet/classnet_r50_dsr_dtd.py
  Results:
  - Task: Image Classification
    Dataset: DTD
    Metrics: {}
- Name: classnet_r50_dsr_fmd
  In Collection: CLASSNet
  Config: configs/classnet/classnet_r50_dsr_fmd.py
  Results:
  - Task: Image Classification
    Dataset: FMD
    Metrics: {}
- Name: classnet_r50_dsr_gtos-mobile
  In Collection: CLASSNet
  Config: configs/classnet/classnet_r50_dsr_gtos-mobile.py
  Results:
  - Task: Image Classification
    Dataset: GTOSMobile
    Metrics: {}
- Name: classnet_r50_dsr_gtos
  In Collection: CLASSNet
  Config: configs/classnet/classnet_r50_dsr_gtos.py
  Results:
  - Task: Image Classification
    Dataset: GTOS
    Metrics: {}
- Name: classnet_r50_dsr_kth
  In Collection: CLASSNet
  Config: configs/classnet/classnet_r50_dsr_kth.py
  Results:
  - Task: Image Classification
    Dataset: KTHTIPS2b
    Metrics: {}
- Name: classnet_r50_dsr_minc
  In Collection: CLASSNet
  Config: configs/classnet/classnet_r50_dsr_minc.py
  Results:
  - Task: Image Classification
    Dataset: MINC2500
    Metrics: {}
- Name: classnet_r50_dtd
  In Collection: CLASSNet
  Config: configs/classnet/classnet_r50_dtd.py
  Results:
  - Task: Image Classification
    Dataset: DTD
    Metrics: {}
- Name: classnet_r50_fmd
  In Collection: CLASSNet
  Config: configs/classnet/classnet_r50_fmd.py
  Results:
  - Task: Image Classification
    Dataset: FMD
    Metrics: {}
- Name: classnet_r50_gtos-mobile
  In Collection: CLASSNet
  Config: configs/classnet/classnet_r50_gtos-mobile.py
  Results:
  - Task: Image Classification
    Dataset: GTOSMobile
    Metrics: {}
- Name: classnet_r50_gtos
  In Collection: CLASSNet
  Config: configs/classnet/classnet_r50_gtos.py
  Results:
  - Task: Image Classification
    Dataset: GTOS
    Metrics: {}
- Name: classnet_r50_kth
  In Collection: CLASSNet
  Config: configs/classnet/classnet_r50_kth.py
  Results:
  - Task: Image Classification
    Dataset: KTHTIPS2b
    Metrics: {}
- Name: classnet_r50_minc
  In Collection: CLASSNet
  Config: configs/classnet/classnet_r50_minc.py
  Results:
  - Task: Image Classification
    Dataset: MINC2500
    Metrics: {}
