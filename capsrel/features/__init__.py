"""From analysed examples to tensors."""
