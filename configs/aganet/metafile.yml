Collections:
  - Name: AGANet
    README: configs/aganet/README.md
    Paper:
      Title: Attention-Oriented Action Recognition for Real-Time Human-Robot Interaction
      URL: https://arxiv.org/abs/2007.01065
Models:
  - Name: aganet_1xb256-60e_msrc12
    In Collection: AGANet
    Config: configs/aganet/aganet_1xb256-60e_msrc12.py
  - Name: aganet_causal_1xb48_default-pretrain
    In Collection: AGANet
    Config: configs/aganet/aganet_causal_1xb48_default-pretrain.py
  - Name: aganet_causal_1xb48_default
    In Collection: AGANet
    Config: configs/aganet/aganet_causal_1xb48_default.py
    Alias: gestures-default
    Weights: mmhri://gestures_default.mmhri
    Results:
      - Task: Online gesture recognition
        Dataset: UTD-MHAD, subjects 5 and 6
        Metrics: {Trigger F1: 98.7}
  - Name: aganet_causal_1xb32-30e_msrc12
    In Collection: AGANet
    Config: configs/aganet/aganet_causal_1xb32-30e_msrc12.py
    Alias: gestures-msrc12
    Weights: mmhri://gestures_msrc12.mmhri
    Results:
      - Task: Online gesture recognition
        Dataset: MSRC-12, subjects 3, 7, 11, 18, 23 and 28
        Metrics: {Trigger F1: 90.6}
  - Name: aganet_causal_1xb32_teach
    In Collection: AGANet
    Config: configs/aganet/aganet_causal_1xb32_teach.py
  - Name: aganet_tables_aug-dist-gt
    In Collection: AGANet
    Config: configs/aganet/tables/aug-dist-gt.py
  - Name: aganet_tables_aug-gt
    In Collection: AGANet
    Config: configs/aganet/tables/aug-gt.py
  - Name: aganet_tables_aug-none
    In Collection: AGANet
    Config: configs/aganet/tables/aug-none.py
  - Name: aganet_tables_aug-rot-gt
    In Collection: AGANet
    Config: configs/aganet/tables/aug-rot-gt.py
  - Name: aganet_tables_base
    In Collection: AGANet
    Config: configs/aganet/tables/base.py
  - Name: aganet_tables_bilstm
    In Collection: AGANet
    Config: configs/aganet/tables/bilstm.py
  - Name: aganet_tables_cnn
    In Collection: AGANet
    Config: configs/aganet/tables/cnn.py
  - Name: aganet_tables_gsa
    In Collection: AGANet
    Config: configs/aganet/tables/gsa.py
  - Name: aganet_tables_imsp
    In Collection: AGANet
    Config: configs/aganet/tables/imsp.py
  - Name: aganet_tables_iri-mediapipe
    In Collection: AGANet
    Config: configs/aganet/tables/iri-mediapipe.py
  - Name: aganet_tables_iri-papnet
    In Collection: AGANet
    Config: configs/aganet/tables/iri-papnet.py
  - Name: aganet_tables_lsta
    In Collection: AGANet
    Config: configs/aganet/tables/lsta.py
  - Name: aganet_tables_lstm
    In Collection: AGANet
    Config: configs/aganet/tables/lstm.py
  - Name: aganet_tables_stgcn
    In Collection: AGANet
    Config: configs/aganet/tables/stgcn.py
  - Name: aganet_tables_stgcnpp
    In Collection: AGANet
    Config: configs/aganet/tables/stgcnpp.py
