Collections:
  - Name: HandNet
    README: configs/hands/README.md
Models:
  - Name: handnet_mobile_1xb512-12k
    In Collection: HandNet
    Config: configs/hands/handnet_mobile_1xb512-12k.py
  - Name: handnet_mobile-80px_1xb128-4k
    In Collection: HandNet
    Config: configs/hands/handnet_mobile-80px_1xb128-4k.py
  - Name: handnet_mobile-80px_1xb128-6k
    In Collection: HandNet
    Config: configs/hands/handnet_mobile-80px_1xb128-6k.py
    Alias: hands-default
    Weights: mmhri://pose_default.mmhri
    Results:
      - Task: Hand shape recognition
        Dataset: A subset of HaGRID, val
        Metrics: {Accuracy: 95.0}
