Collections:
  - Name: PAPNet
    README: configs/papnet/README.md
    Paper:
      Title: Attention-Oriented Action Recognition for Real-Time Human-Robot Interaction
      URL: https://arxiv.org/abs/2007.01065
Models:
  - Name: papnet_hourglass_1xb32-3e
    In Collection: PAPNet
    Config: configs/papnet/papnet_hourglass_1xb32-3e.py
  - Name: papnet_hourglass_pose_1xb32-4e
    In Collection: PAPNet
    Config: configs/papnet/papnet_hourglass_pose_1xb32-4e.py
  - Name: papnet_mobile_1xb64-32e
    In Collection: PAPNet
    Config: configs/papnet/papnet_mobile_1xb64-32e.py
  - Name: papnet_mobile_pose_1xb64-48e
    In Collection: PAPNet
    Config: configs/papnet/papnet_mobile_pose_1xb64-48e.py
  - Name: papnet_hourglass_1xb32-100e
    In Collection: PAPNet
    Config: configs/papnet/papnet_hourglass_1xb32-100e.py
  - Name: papnet_hourglass_pose_1xb32-210e
    In Collection: PAPNet
    Config: configs/papnet/papnet_hourglass_pose_1xb32-210e.py
