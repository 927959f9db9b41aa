Collections:
  - Name: QPIC
    README: configs/qpic/README.md
    Paper:
      Title: "QPIC: Query-Based Pairwise Human-Object Interaction Detection with Image-Wide Contextual Information"
      URL: https://arxiv.org/abs/2103.05399
Models:
  - Name: qpic_r101_8xb2-150e_hico
    In Collection: QPIC
    Config: configs/qpic/qpic_r101_8xb2-150e_hico.py
  - Name: qpic_r101_8xb2-150e_vcoco
    In Collection: QPIC
    Config: configs/qpic/qpic_r101_8xb2-150e_vcoco.py
  - Name: qpic_r50-frozen_1xb8-8e_vcoco-mini
    In Collection: QPIC
    Config: configs/qpic/qpic_r50-frozen_1xb8-8e_vcoco-mini.py
  - Name: qpic_r50_8xb2-150e_hico
    In Collection: QPIC
    Config: configs/qpic/qpic_r50_8xb2-150e_hico.py
  - Name: qpic_r50_8xb2-150e_vcoco
    In Collection: QPIC
    Config: configs/qpic/qpic_r50_8xb2-150e_vcoco.py
