# Mixed precision and CUDA graphs, for one GPU and pictures of one size. The recipe's pictures vary:
# set model.data_preprocessor.pad_size_divisor=1344 to pad all of them to one square.
_base_ = "ssrt_r50-fast_8xb2-150e_vcoco.py"

# Folding the batch norms takes more kernels than it saves.
paths = ("FusedAttention", "ChannelsLast", "Float32Parts", "CudaGraphs")
model = dict(fast=[dict(type=f"mmhri.{name}") for name in paths])
