dino = dict(type="VisionTransformerTrunk", name="vit_small_patch14_reg4_dinov2.lvd142m")
decoder = dict(type="LightDecoder", in_channels=(384,), widths=(160,), depths=(2,))

settings = dict(
    scene_size=256,
    pose_size=192,
    min_score=0.25,
    min_confidence=0.85,
    sure_score=0.75,
    min_presence=0.3,
)
model = dict(
    type="PeopleNet",
    settings=settings,
    finder=dict(
        backbone=dict(dino, image_size=280),
        neck=decoder,
        head=dict(type="FinderHead", in_channels=160),
    ),
    pose=dict(
        backbone=dict(dino, image_size=210),
        neck=decoder,
        head=dict(type="BodyHead", in_channels=160),
    ),
)
