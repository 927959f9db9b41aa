Collections:
  - Name: Frozen DETR pairs
    README: configs/pairs/README.md
    Paper:
      Title: "End-to-End Object Detection with Transformers"
Models:
  - Name: pairs_r50_1xb16-2e_views
    Alias: hoi-default
    In Collection: Frozen DETR pairs
    Config: configs/pairs/pairs_r50_1xb16-2e_views.py
    Weights: mmhri://hoi_default.safetensors
    Results:
      - Task: Human-object interaction
        Dataset: V-COCO mini_val
        Metrics: {Pair mAP: 62.8}
  - Name: pairs_r50_1xb16-8e_vcoco-mini
    In Collection: Frozen DETR pairs
    Config: configs/pairs/pairs_r50_1xb16-8e_vcoco-mini.py
  - Name: pairs_r50_geometry_1xb64-24e_vcoco-boxes
    In Collection: Frozen DETR pairs
    Config: configs/pairs/pairs_r50_geometry_1xb64-24e_vcoco-boxes.py
