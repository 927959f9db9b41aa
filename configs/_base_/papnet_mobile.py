trunk = dict(type="mmhri.MobileTrunk", name="mobilenetv4_conv_small.e2400_r224_in1k")
decoder = dict(type="mmhri.LightDecoder", in_channels=(64, 96, 128))

model = dict(
    type="PAPNet",
    attention_size=224,
    pose_size=192,
    pre_attention=dict(
        type="mmpose.TopdownPoseEstimator",
        backbone=dict(trunk, depth=True),
        neck=dict(decoder, widths=(24, 48, 64), depths=(1, 1, 2)),
        head=dict(type="mmhri.PreAttentionHead", in_channels=24, upscale=2, logistic=True),
    ),
    pose=dict(
        type="mmpose.TopdownPoseEstimator",
        backbone=trunk,
        neck=dict(decoder, widths=(48, 96, 96), depths=(2, 2, 1)),
        head=dict(type="mmhri.JointHead", in_channels=48),
    ),
)
visualizer = dict(type="mmhri.InteractorVisualizer", vis_backends=[dict(type="LocalVisBackend")])
