Collections:
  - Name: PeopleNet
    README: configs/people/README.md
Models:
  - Name: people_dinov2_teacher
    In Collection: PeopleNet
    Config: configs/people/people_dinov2_teacher.py
  - Name: people_patches_distilled
    In Collection: PeopleNet
    Config: configs/people/people_patches_distilled.py
  - Name: people_mobile
    In Collection: PeopleNet
    Config: configs/people/people_mobile.py
  - Name: people_mobile_proposals
    In Collection: PeopleNet
    Config: configs/people/people_mobile_proposals.py
  - Name: people_mobile_robust
    In Collection: PeopleNet
    Config: configs/people/people_mobile_robust.py
    Alias: pose-default
    Weights: mmhri://pose_default.mmhri
    Results:
      - Task: Pose estimation of the interactor
        Dataset: A subset of COCO, val
        Metrics: {PCK: 76.1}
