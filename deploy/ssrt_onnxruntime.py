# For SSRT and QPIC. A picture is scaled to fit this width and height: match them to the training.
_base_ = "_base_/bundle.py"

codebase_config = dict(task="InteractionDetection")
onnx_config = dict(
    input_shape=(1088, 800),
    input_names=["image", "shape"],
    output_names=["human_boxes", "object_boxes", "labels", "scores", "human_scores"],
)
# Rounding the first stage or the residual stream too is faster, but changes too many triplets.
int8_layers = "/layer[2-4]/.*/conv[23]"
