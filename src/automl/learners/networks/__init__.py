"""The perceptron, in NumPy, and the two deep networks, on PyTorch."""
