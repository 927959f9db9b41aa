_base_ = "_base_/bundle.py"

codebase_config = dict(task="HandShapes")
onnx_config = dict(input_names=["crop"], output_names=["presence", "box", "features"])
pose_bundle = "default"  # the shipped model, or a path; the output is a copy of it with these hands
