Collections:
  - Name: SSRT
    README: configs/ssrt/README.md
    Paper:
      Title: "What to look at and where: Semantic and Spatial Refined Transformer for detecting human-object interactions"
Models:
  - Name: ssrt_r50-frozen_1xb8-8e_vcoco-mini
    In Collection: SSRT
    Config: configs/ssrt/ssrt_r50-frozen_1xb8-8e_vcoco-mini.py
  - Name: ssrt_r50-paper_8xb2-150e_vcoco-mini
    In Collection: SSRT
    Config: configs/ssrt/ssrt_r50-paper_8xb2-150e_vcoco-mini.py
  - Name: ssrt_r50_8xb2-150e_vcoco-mini
    In Collection: SSRT
    Config: configs/ssrt/ssrt_r50_8xb2-150e_vcoco-mini.py
