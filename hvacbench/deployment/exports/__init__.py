"""A saved model in other programs' formats. `arithmetic` gives the steps for both ONNX and the workbook."""
