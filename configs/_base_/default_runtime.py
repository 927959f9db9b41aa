default_scope = "mmhri"

default_hooks = dict(
    logger=dict(type="LoggerHook", interval=50),
    checkpoint=dict(type="CheckpointHook", interval=1, max_keep_ckpts=2),
    visualization=dict(type="mmhri.VisualizationHook"),  # idle until --show-dir is given
)
env_cfg = dict(mp_cfg=dict(mp_start_method="fork", opencv_num_threads=0))
log_processor = dict(window_size=50)
randomness = dict(seed=0)
val_cfg = dict()
test_cfg = dict()
