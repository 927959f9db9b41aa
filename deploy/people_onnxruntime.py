_base_ = "_base_/bundle.py"

codebase_config = dict(task="PeoplePose")
onnx_config = dict(
    input_names=["scene", "crop"],
    output_names=["cells", "rough_joints", "keypoints", "person"],
)
