# The paper's PAPNet: two hourglasses in each stage, and squared error after each hourglass.
codec = dict(type="mmpose.MSRAHeatmap", input_size=(192, 192), heatmap_size=(48, 48), sigma=2)

model = dict(
    type="PAPNet",
    attention_size=224,
    pose_size=192,
    min_confidence=0.25,  # until one is fitted: the paper's 0.5 on the map, by 0.5 for joints
    pre_attention=dict(
        type="mmpose.TopdownPoseEstimator",
        backbone=dict(type="mmhri.CompactHourglass", in_channels=4, widths=(16, 32, 40, 48)),
        head=dict(type="mmhri.PreAttentionHead", in_channels=16, num_stacks=2),
    ),
    pose=dict(
        type="mmpose.TopdownPoseEstimator",
        backbone=dict(type="mmhri.CompactHourglass", in_channels=3, widths=(24, 32, 48, 48, 56)),
        head=dict(
            type="mmpose.CPMHead",
            in_channels=24,
            out_channels=10,
            num_stages=2,
            loss=dict(type="mmpose.KeypointMSELoss", use_target_weight=True),
        ),
    ),
)
visualizer = dict(type="mmhri.InteractorVisualizer", vis_backends=[dict(type="LocalVisBackend")])
