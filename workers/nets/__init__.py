"""Opens nets, and runs them with ONNX Runtime, torch or a Triton server."""
