Collections:
  - Name: SSRT
    README: configs/ssrt/README.md
    Paper:
      Title: "What to look at and where: Semantic and Spatial Refined Transformer for detecting human-object interactions"
      URL: https://arxiv.org/abs/2204.00746
Models:
  - Name: ssrt_r101_8xb2-150e_hico
    In Collection: SSRT
    Config: configs/ssrt/ssrt_r101_8xb2-150e_hico.py
  - Name: ssrt_r101_8xb2-150e_vcoco
    In Collection: SSRT
    Config: configs/ssrt/ssrt_r101_8xb2-150e_vcoco.py
  - Name: ssrt_r50-fast_8xb2-150e_vcoco
    In Collection: SSRT
    Config: configs/ssrt/ssrt_r50-fast_8xb2-150e_vcoco.py
  - Name: ssrt_r50-frozen_1xb4-80e_20-images
    In Collection: SSRT
    Config: configs/ssrt/ssrt_r50-frozen_1xb4-80e_20-images.py
  - Name: ssrt_r50-frozen_1xb8-8e_vcoco-mini
    In Collection: SSRT
    Config: configs/ssrt/ssrt_r50-frozen_1xb8-8e_vcoco-mini.py
  - Name: ssrt_r50-paper_8xb2-150e_vcoco
    In Collection: SSRT
    Config: configs/ssrt/ssrt_r50-paper_8xb2-150e_vcoco.py
  - Name: ssrt_r50_1xb4-40e_own
    In Collection: SSRT
    Config: configs/ssrt/ssrt_r50_1xb4-40e_own.py
  - Name: ssrt_r50_8xb2-150e_hico
    In Collection: SSRT
    Config: configs/ssrt/ssrt_r50_8xb2-150e_hico.py
  - Name: ssrt_r50_8xb2-150e_vcoco-mini
    In Collection: SSRT
    Config: configs/ssrt/ssrt_r50_8xb2-150e_vcoco-mini.py
  - Name: ssrt_r50_8xb2-150e_vcoco
    In Collection: SSRT
    Config: configs/ssrt/ssrt_r50_8xb2-150e_vcoco.py
  - Name: ssrt_tables_action-only
    In Collection: SSRT
    Config: configs/ssrt/tables/action-only.py
  - Name: ssrt_tables_bivariate-parameters
    In Collection: SSRT
    Config: configs/ssrt/tables/bivariate-parameters.py
  - Name: ssrt_tables_captions
    In Collection: SSRT
    Config: configs/ssrt/tables/captions.py
  - Name: ssrt_tables_concat
    In Collection: SSRT
    Config: configs/ssrt/tables/concat.py
  - Name: ssrt_tables_glove
    In Collection: SSRT
    Config: configs/ssrt/tables/glove.py
  - Name: ssrt_tables_k1
    In Collection: SSRT
    Config: configs/ssrt/tables/k1.py
  - Name: ssrt_tables_k13
    In Collection: SSRT
    Config: configs/ssrt/tables/k13.py
  - Name: ssrt_tables_k2
    In Collection: SSRT
    Config: configs/ssrt/tables/k2.py
  - Name: ssrt_tables_k8
    In Collection: SSRT
    Config: configs/ssrt/tables/k8.py
  - Name: ssrt_tables_multivariate-map
    In Collection: SSRT
    Config: configs/ssrt/tables/multivariate-map.py
  - Name: ssrt_tables_multivariate-parameters
    In Collection: SSRT
    Config: configs/ssrt/tables/multivariate-parameters.py
  - Name: ssrt_tables_one-hot
    In Collection: SSRT
    Config: configs/ssrt/tables/one-hot.py
  - Name: ssrt_tables_oracle
    In Collection: SSRT
    Config: configs/ssrt/tables/oracle.py
  - Name: ssrt_tables_retrieval
    In Collection: SSRT
    Config: configs/ssrt/tables/retrieval.py
  - Name: ssrt_tables_semantic-only
    In Collection: SSRT
    Config: configs/ssrt/tables/semantic-only.py
  - Name: ssrt_r50-frozen_1xb8-1e_model-labelled
    In Collection: SSRT
    Config: configs/ssrt/ssrt_r50-frozen_1xb8-1e_model-labelled.py
  - Name: ssrt_r50-frozen-oracle_1xb8-8e_vcoco-mini
    In Collection: SSRT
    Config: configs/ssrt/ssrt_r50-frozen-oracle_1xb8-8e_vcoco-mini.py
  - Name: ssrt_r50-graphs_8xb2-150e_vcoco
    In Collection: SSRT
    Config: configs/ssrt/ssrt_r50-graphs_8xb2-150e_vcoco.py
