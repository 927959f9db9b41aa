# For SSRT and QPIC. A picture's longer side is scaled to the square's: match it to the training.
_base_ = "_base_/onnxruntime.py"

codebase_config = dict(task="InteractionDetection")
onnx_config = dict(
    input_shape=(640, 640),
    input_names=["image", "shape"],
    output_names=["human_boxes", "object_boxes", "labels", "scores"],
)
